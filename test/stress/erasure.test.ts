import { existsSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { runnerOf, SESSION, scripted } from "../support/agents.js";
import { eventWith, execute, KEY, newDatabase, openAt, openIn, storedText } from "../support/stores.js";

const secretsIn = (file) => [...new Set(storedText(file).match(/secret[a-z]+/g))].sort();
const image = (head, ...layers) => ({
  version: head,
  bases: [],
  head: Buffer.from(head),
  layers: layers.map((layer) => Buffer.alloc(3 * 2 ** 20, `${layer} `)),
});

test("a deleted session leaves none of its bytes in the open store, and the file shrinks", async () => {
  const file = await newDatabase("sqlite");
  const [store, other] = [await openAt(file), await openAt(file)];
  const runner = runnerOf(scripted("a", [{ text: "Kept." }, { text: "secretreply" }]), store);
  await runner.say("Stay", { sessionId: "kept" });
  await runner.say("secretmessage ".repeat(9999), { state: { own: "secretstate" } });
  await store.artifacts.save(KEY, "secretname", { text: "secretartifact" });
  const session = await openIn(store, "s");
  await session.images.save("python", image("secrethead", "secretlayer"), 0);
  await session.release();
  expect(secretsIn(file).length).toBeGreaterThanOrEqual(7);

  await runnerOf(scripted("a", []), other).sessions.delete(SESSION);
  expect([secretsIn(file), statSync(`${file}-wal`).size]).toEqual([[], 0]);
  expect(statSync(file).size).toBeLessThan(2 ** 18);
  expect((await store.memory.search(KEY, "kept", 9)).map(({ text }) => text)).toEqual(["Kept."]);
});

test("deleting an artifact and replacing an image erase them", async () => {
  const file = await newDatabase("sqlite");
  const store = await openAt(file);
  const { images } = await openIn(store, "s");
  for (const text of ["secretone", "secrettwo"]) await store.artifacts.save(KEY, "user:notes", { text });
  await store.artifacts.delete(KEY, "user:notes");
  expect(secretsIn(file)).toEqual([]);
  await images.save("python", image("secrethead", "kept", "secretlayer"), 0);
  await images.save("python", image("secretnext", "kept"), 1);
  expect(secretsIn(file)).toEqual(["secretnext"]);
  await images.save("python", image("last", "kept"), 1);
  await vi.waitFor(() => expect(secretsIn(file)).toEqual([]), 10_000);
});

/** Has 300 sessions write in turn, and deletes 200. Gives a function that lists those that are wrongly stored or lost. */
async function churn(store, write) {
  const sessions = await Promise.all([...Array(300).keys()].map((n) => openIn(store, `s${n}`)));
  const lengths = fc.sample(fc.noBias(fc.integer({ min: 1, max: 120 })), { seed: 1, numRuns: 3000 });
  for (let round = 0; round < 10; round++)
    await Promise.all(sessions.map((session, n) => write(session, `<${n}>`.repeat(lengths.pop()), n, round)));
  const deleted = fc.sample(fc.shuffledSubarray([...sessions.keys()], { minLength: 200, maxLength: 200 }), {
    seed: 1,
  })[0];
  await Promise.all(deleted.map((n) => sessions[n].delete()));
  return (text) => [...sessions.keys()].filter((n) => text.includes(`<${n}><${n}>`) === deleted.includes(n));
}

test("closing erases the copies that SQLite left behind when it moved rows between pages", async () => {
  const file = await newDatabase("sqlite");
  const store = await openAt(file);
  const wrongIn = await churn(store, (session, k) => session.append([eventWith({ k })]));
  await store.close();
  expect(wrongIn(storedText(file))).toEqual([]);
});

test("artifacts and images leave no such copies, even in an open store", async () => {
  const file = await newDatabase("sqlite");
  const store = await openAt(file);
  const wrongIn = await churn(store, async (session, text, n, round) => {
    await store.artifacts.save({ ...KEY, sessionId: `s${n}` }, "notes", { text });
    if (round < 4) await session.images.save(`python${round}`, { ...image("v"), head: Buffer.from(text) }, 0);
  });
  expect(wrongIn(storedText(file))).toEqual([]);
});

test("closing after a deletion rewrites no large table, and keeps the rows and rules of the small ones", async () => {
  const file = await newDatabase("sqlite");
  const store = await openAt(file);
  const runner = runnerOf(scripted("a", [{ text: "Kept." }]), store);
  await runner.say("Stay", { state: { own: 1 } });
  await (await openIn(store, "gone")).delete();
  const large = await openIn(store, "large");
  await large.append([{ ...eventWith({}), invocationId: "i".repeat(17 * 2 ** 20) }]);
  const observer = new DatabaseSync(file);
  onTestFinished(() => observer.close());
  const schema = () => observer.prepare("SELECT sql FROM sqlite_schema ORDER BY name").all();
  const before = schema();
  // While this read lasts, the log keeps every page that is written.
  observer.exec("PRAGMA wal_checkpoint(TRUNCATE); BEGIN; SELECT * FROM adk_gen_format");
  await store.close();
  expect(statSync(`${file}-wal`).size).toBeLessThan(2 ** 20);
  observer.exec("COMMIT");
  expect([schema(), observer.prepare("SELECT deletions FROM adk_gen_format").get().deletions]).toEqual([before, 0]);

  const reopened = await openAt(file);
  expect((await reopened.readSession(KEY)).events).toHaveLength(2);
  expect(await reopened.listSessions(KEY, "s")).toMatchObject([{ state: { own: 1 } }]);
  expect((await reopened.memory.search(KEY, "kept", 9)).map(({ text }) => text)).toEqual(["Kept."]);
});

test("a long reader delays the erasure, and does not fail the deletion", async () => {
  const file = await newDatabase("sqlite");
  const session = await openIn(await openAt(file), "s");
  await session.append([eventWith({ k: "secretstate" })]);
  const reader = new DatabaseSync(file);
  reader.exec("BEGIN; SELECT * FROM adk_gen_events");
  await session.delete();
  reader.close();
  await vi.waitFor(() => expect(secretsIn(file)).toEqual([]), 10_000);
});

test("a deletion that was cut short is finished when the store next opens", async () => {
  const file = await newDatabase("sqlite");
  const store = await openAt(file);
  const session = await openIn(store, "s");
  await session.append([eventWith({ k: "secretstate" })]);
  await execute(file, "CREATE TRIGGER cut BEFORE DELETE ON adk_gen_events BEGIN SELECT RAISE(ABORT, 'cut'); END");
  await expect(session.delete()).rejects.toThrow("cut");
  expect(await store.hasSession(KEY)).toBe(false);
  await execute(file, "DROP TRIGGER cut");
  await openAt(file);
  expect(secretsIn(file)).toEqual([]);
});

test.skipIf(!existsSync("/proc/self/fd"))("a closed store, and one that was refused, leave no file open", async () => {
  const file = await newDatabase("sqlite");
  const openFiles = () =>
    readdirSync("/proc/self/fd")
      .map((fd) => `/proc/self/fd/${fd}`)
      .filter((link) => existsSync(link) && readlinkSync(link).startsWith(file));
  const store = await openAt(file);
  await runnerOf(scripted("a", [{ text: "Hi" }]), store).say("Go");
  await store.memory.search(KEY, "hi", 1);
  expect(openFiles()).not.toEqual([]);
  await store.close();
  expect([openFiles(), existsSync(`${file}-wal`)]).toEqual([[], false]);
  await execute(file, "UPDATE adk_gen_format SET version = 99");
  await expect(openAt(file)).rejects.toThrow("newer");
  expect(openFiles()).toEqual([]);
});
