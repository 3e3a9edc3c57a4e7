import { constants } from "node:buffer";
import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { inlineData } from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openPostgres } from "../../runtime/stores/sql/postgres.js";
import { openSqlite } from "../../runtime/stores/sql/sqlite/open.js";
import { sqlStore } from "../../runtime/stores/sql/store.js";
import { eventWith, execute, isMissing, KEY, newDatabase, openAt, openIn, POSTGRES } from "../support/stores.js";

const MIB = 2 ** 20;
const image = (version, ...layers) => ({ version, bases: [], head: Buffer.from(version), layers });
const sameBytes = (loaded, { head, layers }) =>
  [loaded.head, ...loaded.layers].map((bytes, index) => [head, ...layers][index].equals(bytes));

/** A trigger that fails the write of each layer's third chunk. */
const CUT = {
  sqlite:
    "CREATE TRIGGER cut BEFORE INSERT ON adk_gen_image_chunks WHEN new.position = 2 BEGIN SELECT RAISE(ABORT, 'cut'); END",
  postgres: `CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'cut'; END $$;
    CREATE TRIGGER cut BEFORE INSERT ON adk_gen_image_chunks FOR EACH ROW WHEN (new.position = 2) EXECUTE FUNCTION cut()`,
};

for (const kind of ["sqlite", "postgres"]) {
  describe.skipIf(isMissing(kind))(kind, () => {
    test("another session's writes get their turns while a large image or artifact is saved, loaded and deleted", async () => {
      const store = await openAt(await newDatabase(kind));
      const [large, small] = [await openIn(store, "s"), await openIn(store, "t")];
      const writesDuring = async (work) => {
        let writes = 0;
        let isDone = false;
        const done = work.finally(() => {
          isDone = true;
        });
        for (; !isDone; writes++) await small.append([eventWith({})]);
        await done;
        return writes;
      };
      const saved = image("v1", ...[16 * MIB + 1, 0, MIB, ...Array(99).fill(20_000)].map((size) => randomBytes(size)));
      expect(await writesDuring(large.images.save("python", saved, 0))).toBeGreaterThan(4);
      const loading = large.images.load("python", undefined);
      expect(await writesDuring(loading)).toBeGreaterThan(4);
      expect(sameBytes(await loading, saved)).toEqual(Array(103).fill(true));
      const file = inlineData("a/b", randomBytes(9 * MIB), "name");
      expect(await writesDuring(store.artifacts.save(KEY, "f", file))).toBeGreaterThan(4);
      const reading = store.artifacts.load(KEY, "f");
      expect(await writesDuring(reading)).toBeGreaterThan(4);
      expect(isDeepStrictEqual(await reading, file)).toBe(true);
      expect(await writesDuring(large.delete())).toBeGreaterThan(4);
    });

    test("a large artifact leaves no chunk when it is deleted, before its save has ended too", async () => {
      const address = await newDatabase(kind);
      const [store, other] = [await openAt(address), await openAt(address)];
      const session = await openIn(store, "s");
      const file = inlineData("a/b", randomBytes(12 * MIB));
      const expectNoChunk = () =>
        execute(address, "INSERT INTO adk_gen_format (version) SELECT NULL FROM adk_gen_artifact_chunks");
      await store.artifacts.save(KEY, "user:f", file);
      await expect(expectNoChunk()).rejects.toThrow(/null/i);
      await other.artifacts.delete(KEY, "user:f");
      await expectNoChunk();
      const refused = expect(other.artifacts.save(KEY, "f", file)).rejects.toThrow("session");
      await session.delete();
      await refused;
      await expectNoChunk();
    });

    test("a save that is cut short leaves the last image whole, and nothing of itself in the next", async () => {
      const address = await newDatabase(kind);
      const { images } = await openIn(await openAt(address), "s");
      const first = image("v1", randomBytes(9), randomBytes(2 * MIB));
      await images.save("python", first, 0);
      await execute(address, CUT[kind]);
      await expect(images.save("python", image("v2", randomBytes(3 * MIB)), 0)).rejects.toThrow("cut");
      expect(sameBytes(await images.load("python", undefined), first)).toEqual([true, true, true]);
      const next = image("v3", first.layers[0], randomBytes(5));
      await images.save("python", next, 1);
      expect(await images.load("python", undefined)).toEqual(next);
    });

    test("a long log with large events is read whole and in order, from any point, and is deleted", async () => {
      const store = await openAt(await newDatabase(kind));
      const session = await openIn(store, "s");
      const events = Array.from({ length: 2100 }, (_, n) => eventWith({ k: "é".repeat(n % 400 === 7 ? MIB / 3 : 1) }));
      await session.append(events);
      expect((await store.readSession(KEY)).events).toEqual(events);
      expect((await session.read(5)).events).toEqual(events.slice(5));
      await session.delete();
      expect((await session.read(0)).events).toEqual([]);
    });

    test("no read of a log brings more than 4 MiB, whatever the size of its events", async () => {
      const database = await (kind === "sqlite" ? openSqlite : openPostgres)(await newDatabase(kind));
      const store = await sqlStore(database);
      onTestFinished(() => store.close());
      const sizes = [...Array(700).fill(8000), ...Array(700).fill(9000), ...Array(3).fill(3 * MIB)];
      const events = sizes.map((size) => ({ ...eventWith({}), author: "a".repeat(size) }));
      await (await openIn(store, "s")).append(events);
      const read = vi.spyOn(database, "read");
      expect((await store.readSession(KEY)).events.map(({ author }) => author.length)).toEqual(sizes);
      const batches = read.mock.settledResults.map(({ value }) => JSON.stringify(value).length);
      expect(Math.max(...batches)).toBeLessThan(4 * MIB);
    });

    test("a base is read whole, in slices", async () => {
      const { bases } = await openAt(await newDatabase(kind));
      for (const size of [8 * MIB, 8 * MIB + 1]) {
        const bytes = randomBytes(size);
        await bases.keep(`b${size}`, async () => bytes);
        expect(bytes.equals(await bases.load(`b${size}`))).toBe(true);
      }
    });
  });
}

test.skipIf(!POSTGRES)("a text that the PostgreSQL driver could not read back is refused", async () => {
  const { artifacts } = await openAt(await newDatabase("postgres"));
  const text = "語".repeat(constants.MAX_STRING_LENGTH / 3 + 1);
  await expect(artifacts.save(KEY, "user:huge", { text })).rejects.toThrow("cannot hold a text of more than");
});
