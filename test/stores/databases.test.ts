import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { pythonTool } from "adk-gen";
import { describe, expect, test, vi } from "vitest";
import { calls, gate, runnerOf, scripted, tool } from "../support/agents.js";
import { eventWith, execute, isMissing, KEY, newDatabase, openAt, openIn, POSTGRES, sql } from "../support/stores.js";
import { ON_WINDOWS } from "../support/systems.js";

for (const kind of ["sqlite", "postgres"]) {
  describe.skipIf(isMissing(kind))(kind, () => {
    test("several first openings at once make one schema", async () => {
      const address = await newDatabase(kind);
      const stores = await Promise.all([1, 2, 3].map(() => openAt(address)));
      expect(await Promise.all(stores.map((store) => store.hasSession(KEY)))).toEqual([false, false, false]);
    });

    test("a newer format, and another program's tables, are refused", async () => {
      const [newer, foreign] = [await newDatabase(kind), await newDatabase(kind)];
      await (await openAt(newer)).close();
      await execute(newer, "UPDATE adk_gen_format SET version = 99");
      await execute(foreign, "CREATE TABLE adk_gen_events (theirs TEXT)");
      await expect(openAt(newer)).rejects.toThrow("has format 99, from a newer adk-gen");
      await expect(openAt(foreign)).rejects.toThrow("another program's tables");
    });

    test("a holder whose lease was taken over writes nothing more", async () => {
      const address = await newDatabase(kind);
      const takeOver = tool("t", async (_, { state }) => {
        state.set("user:k", 1);
        await execute(address, "UPDATE adk_gen_sessions SET lease = '1 other'");
      });
      const runner = runnerOf(
        scripted("a", [calls("t"), { text: "Back." }], { tools: [takeOver] }),
        await openAt(address),
      );
      await expect(runner.say("Go")).rejects.toThrow("another process has taken over");
      expect([(await runner.events()).length, await runner.state()]).toEqual([2, {}]);
      expect((await runner.say("Again")).text).toBe("Back.");
      expect(await runner.results()).toEqual([{ error: expect.stringContaining("not known") }]);
    });

    test("a base is stored once, and is removed only when it is old and no image needs it", async () => {
      const address = await newDatabase(kind);
      const store = await openAt(address);
      const bytes = vi.fn(async () => Uint8Array.of(1));
      for (const hash of ["needed", "unneeded", "needed"]) await (await openAt(address)).bases.keep(hash, bytes);
      expect(bytes).toHaveBeenCalledTimes(2);
      const session = await store.openSession(KEY, new AbortController().signal);
      await session.images.save("python", { version: "v", bases: ["needed"], head: Uint8Array.of(), layers: [] }, 0);
      await execute(address, "UPDATE adk_gen_bases SET used = 0");
      await store.bases.keep("new", bytes);
      expect([await store.bases.load("needed"), await store.bases.load("unneeded")]).toEqual([Buffer.of(1), undefined]);
    });
  });
}

test.skipIf(!POSTGRES)("a PostgreSQL store recovers after the server drops its connections", async () => {
  const address = await newDatabase("postgres");
  const [waiting, dropped] = [gate(), gate()];
  const runner = runnerOf(
    scripted("a", [calls("t"), { text: "One." }, { text: "Two." }], {
      tools: [tool("t", () => waiting.open() ?? dropped.opened)],
    }),
    await openAt(address),
  );
  const running = runner.say("Go").catch(() => {});
  await waiting.opened;
  await sql(
    address,
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()",
  );
  dropped.open();
  await running;
  await vi.waitFor(async () => expect((await runner.say("Again")).status).toBe("done"), 5000);
});

test.skipIf(!POSTGRES)("replicas share a PostgreSQL database whose default isolation is serializable", async () => {
  const address = await newDatabase("postgres");
  await sql(
    address,
    `ALTER DATABASE ${new URL(address).pathname.slice(1)} SET default_transaction_isolation = serializable`,
  );
  const stores = await Promise.all([1, 2, 3].map(() => openAt(address)));
  const visit = async (store) => (await store.openSession(KEY, new AbortController().signal)).release();
  await Promise.all([...stores, ...stores, ...stores].map(visit));
  expect(await stores[0].listSessions(KEY)).toHaveLength(1);
});

test.skipIf(!POSTGRES).for([
  ["", 11],
  ["?connection_limit=2", 2],
  ["?application_name=shop&connection_limit=4", 4],
] as const)("a busy PostgreSQL store keeps to its connections: %j", async ([query, limit]) => {
  const address = await newDatabase("postgres");
  const store = await openAt(address + query);
  const visit = async (_: unknown, number: number) => {
    const session = await openIn(store, `s${number}`);
    await session.append([eventWith({ number })]);
    await session.release();
  };
  await Promise.all(Array.from({ length: 30 }, visit));
  const others = `SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`;
  expect(await sql(address, others)).toHaveLength(limit);
  expect(await store.listSessions(KEY)).toHaveLength(30);
});

test.skipIf(!POSTGRES).for(["1", "2.5", "many", ""])("a connection_limit of %j is refused", async (limit) => {
  await expect(openAt(`${await newDatabase("postgres")}?connection_limit=${limit}`)).rejects.toMatchObject({
    kind: "config",
    message: `connection_limit must be a whole number of at least 2, not "${limit}"`,
  });
});

test("a file that is not ours is left as it was, byte for byte", async () => {
  const [foreign, text] = [await newDatabase("sqlite"), await newDatabase("sqlite")];
  await execute(foreign, "CREATE TABLE notes (text TEXT)");
  writeFileSync(text, "These are my notes, and no database.\n".repeat(9));
  for (const file of [foreign, text]) {
    const before = [readFileSync(file), statSync(file).mode];
    await expect(openAt(file)).rejects.toMatchObject({
      kind: "config",
      message: expect.stringContaining("left untouched"),
    });
    expect([readFileSync(file), statSync(file).mode]).toEqual(before);
  }
});

test.skipIf(ON_WINDOWS)("a SQLite file and its log are readable by their owner only", async () => {
  const file = await newDatabase("sqlite");
  await runnerOf(scripted("a", [{ text: "Hi" }]), await openAt(file)).say("Go");
  expect(["", "-wal", "-shm"].map((suffix) => statSync(file + suffix).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
});

test("a runner refuses a mount that holds its store", async () => {
  const file = await newDatabase("sqlite");
  const store = await openAt(file);
  const python = pythonTool({ name: "python", mounts: { "/data": { from: dirname(file) } } });
  expect(() => runnerOf(scripted("a", [], { tools: [python] }), store)).toThrow("would expose the session store");
});
