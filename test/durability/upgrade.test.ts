import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { brotliDecompressSync, gunzipSync, gzipSync } from "node:zlib";
import * as adk from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { hashKey } from "../../runtime/stores/sql/keys.js";
import { runnerOf, SESSION } from "../support/agents.js";
import { scratchDir } from "../support/scratch.js";
import { execute, isMissing, KEY, newDatabase, openAt, openIn, storedText } from "../support/stores.js";
import { shop } from "./format-1/agent.mjs";

const fixture = (name: string) => readFileSync(new URL(`format-1/${name}`, import.meta.url));

async function firstFormat(kind) {
  const address = await newDatabase(kind);
  if (kind === "sqlite") writeFileSync(address, gunzipSync(fixture("sqlite.db.gz")));
  else await execute(address, gunzipSync(fixture("postgres.sql.gz")).toString());
  return address;
}

for (const kind of ["sqlite", "postgres"]) {
  describe.skipIf(isMissing(kind))(kind, () => {
    test("a store of the first format goes on with its nested pause, artifacts, memory, state and variables", async () => {
      vi.stubEnv("ADK_GEN_CACHE_DIR", scratchDir());
      onTestFinished(() => void vi.unstubAllEnvs());
      const address = await firstFormat(kind);
      const base = gzipSync(brotliDecompressSync(fixture("base.br")), { level: 1 });
      await execute(address, "UPDATE adk_gen_bases SET bytes = $1", base);
      const [store, other] = await Promise.all([openAt(address), openAt(address)]);
      const python = (code) => [{ call: "python", args: { code } }, { text: "Done." }];
      const code = "items['pot'] = 5\n[double(items['cup']), open('note').read(), os.environ['REGION']]";
      const runner = runnerOf(shop(adk, { cashier: [{ echo: true }], desk: python(code) }), store);

      const state = { own: "ü", "user:k": [1], "app:k": null };
      expect([await runner.state(), await runner.sessions.list("u")]).toMatchObject([
        state,
        [{ sessionId: "s", state }],
      ]);
      expect([
        await store.artifacts.save(KEY, "notes", { text: "v2" }),
        await store.artifacts.load(KEY, "notes", 0),
        await store.artifacts.load(KEY, "user:logo"),
        await store.artifacts.list(KEY),
      ]).toEqual([2, { text: "v0" }, adk.inlineData("image/png", Uint8Array.of(1)), ["notes", "user:logo"]]);

      const [id] = Object.keys((await runner.events()).at(-1).actions.requestedToolConfirmations);
      expect([await store.findPausedCall(KEY, id), (await runner.answer({ id })).text]).toEqual(["s", "Done."]);
      expect((await runner.results()).slice(-3)).toMatchObject([
        { cents: 5 },
        { result: '{"cents":5}' },
        { output: [8, "é", "north"], stderr: "" },
      ]);

      const next = runnerOf(shop(adk, { desk: python("items") }), other);
      await next.say("A red cup too.", { state: { "user:k": [2] } });
      expect((await next.results()).at(-1)).toMatchObject({ output: { kettle: 3, cup: 4, pot: 5 }, stderr: "" });
      expect(await runner.state()).toEqual({ ...state, "user:k": [2] });
      const remembered = await store.memory.search(KEY, "red kettle", 9);
      expect(remembered.map(({ text }) => text)).toEqual(["My kettle is red.", "A red cup too."]);
    });

    test("a process of the first format is refused a new turn, and its running turn's writes are seen", async () => {
      const address = await firstFormat(kind);
      const session = await openIn(await openAt(address), "new");
      await session.read(0);
      // These are the statements of release 0.1.0.
      await execute(
        address,
        `INSERT INTO adk_gen_state (owner, key, entry) VALUES ('${hashKey("app")}', '${hashKey("app:k")}', '["app:k",1]')
         ON CONFLICT (owner, key) DO UPDATE SET entry = excluded.entry`,
      );
      expect(await session.readSharedChanges()).toEqual({ "app:k": 1 });
      const acquire = `INSERT INTO adk_gen_sessions (key, user_key, ids, incarnation, lease, updated)
        VALUES ('${hashKey("app", "u", "s")}', '', '', '', 'old', 0) ON CONFLICT (key) DO UPDATE SET lease = 'old'`;
      await expect(execute(address, acquire)).rejects.toThrow("a newer adk-gen has upgraded this store");
    });

    test("a running turn of the first format adds nothing to a deleted session, or to a new one of its id", async () => {
      const address = await firstFormat(kind);
      const store = await openAt(address);
      const [user, session] = [hashKey("app", "u"), hashKey("app", "u", "s")];
      // These are the statements of release 0.1.0.
      const save = (owner, name) =>
        execute(
          address,
          `INSERT INTO adk_gen_artifacts (owner, key, version, name, part)
           VALUES ('${owner}', '${hashKey(name)}', 0, '"${name}"', '{"text":""}')`,
        );
      const remember = () =>
        execute(
          address,
          `INSERT INTO adk_gen_memory (user_key, session_key, entry, terms) VALUES ('${user}', '${session}', '{}', 'late')`,
        );
      await save(session, "early");
      await remember();
      expect(await store.artifacts.list(KEY)).toEqual(["early", "notes", "user:logo"]);

      const { sessions } = runnerOf(shop(adk, {}), store);
      for (const change of [() => sessions.delete(SESSION), () => openIn(store, "s")]) {
        await change();
        // These codes are not those of a broken constraint, after which release 0.1.0 would try again for ever.
        await expect(save(session, "late")).rejects.toMatchObject({
          message: expect.stringContaining("the session has been deleted"),
          ...(kind === "sqlite" ? { errcode: 1 } : { code: "P0001" }),
        });
        await expect(remember()).rejects.toThrow("the session has been deleted");
      }
      await save(user, "user:late");
      expect(await store.artifacts.list(KEY)).toEqual(["user:late", "user:logo"]);
    });

    test("a whole image of the first format loads at any size, even if its session was held at the upgrade", async () => {
      const address = await firstFormat(kind);
      // PostgreSQL sends two characters for a byte, so 280 MiB there is longer than the longest string.
      const size = (kind === "sqlite" ? 3 : 280) * 2 ** 20;
      const long =
        kind === "sqlite"
          ? `unhex(replace(hex(zeroblob(${size / 4})), '00', '61626364'))`
          : `convert_to(repeat('abcd', ${size / 4}), 'UTF8')`;
      await execute(
        address,
        `UPDATE adk_gen_sessions SET lease = '1 crashed';
         DELETE FROM adk_gen_image_layers WHERE position > 0;
         UPDATE adk_gen_image_layers SET bytes = ${kind === "sqlite" ? "x''" : "''"};
         UPDATE adk_gen_images SET key = '${hashKey("big")}', head = ${long};
         UPDATE adk_gen_image_layers SET key = '${hashKey("big")}'`,
      );
      const { head, layers } = await (await openIn(await openAt(address), "s")).images.load("big", undefined);
      expect([Buffer.alloc(size, "abcd").equals(head), layers]).toEqual([true, [Buffer.of()]]);
    });
  });
}

test("upgrading a SQLite file erases what was deleted from it, and later deletions shrink it", async () => {
  const file = await firstFormat("sqlite");
  expect(storedText(file)).toContain("deletedearlier");
  const { sessions } = runnerOf(shop(adk, {}), await openAt(file));
  expect(storedText(file).includes("kettle")).toBe(true);
  expect(storedText(file).includes("deletedearlier")).toBe(false);
  const { size } = statSync(file);
  await sessions.delete(SESSION);
  expect([storedText(file).includes("kettle"), statSync(file).size < size]).toEqual([false, true]);
});

test("a large SQLite file's upgrade is announced before it starts, and is finished after a kill", async () => {
  const file = await firstFormat("sqlite");
  await execute(file, "INSERT INTO adk_gen_bases VALUES ('large', 0, zeroblob(40e6))");
  const open = `require("adk-gen").sqliteStore(${JSON.stringify(file)})`;
  const child = spawn(process.execPath, ["-e", open], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  expect(String(await once(child.stderr, "data"))).toMatch(/upgrading the store .* \(4\d MB\)/);
  // The log grows this large only during the rewrite, which ends at 40 MB.
  await vi.waitFor(() => expect(statSync(`${file}-wal`).size).toBeGreaterThan(8e6), { interval: 1, timeout: 10_000 });
  child.kill("SIGKILL");
  await exited;

  const store = await openAt(file);
  expect(storedText(file).includes("deletedearlier")).toBe(false);
  expect(await store.artifacts.load(KEY, "notes", 0)).toEqual({ text: "v0" });
  expect(await store.bases.load("large")).toHaveLength(40e6);
});
