import { content, inlineData } from "adk-gen";
import { describe, expect, test } from "vitest";
import { calls, gate, outline, runnerOf, SESSION, scripted, tick, tool } from "../support/agents.js";
import { connections, isMissing, KEY, openIn } from "../support/stores.js";

const ODD = `nul\0 lone\ud800 'quoted' %_ ${"long".repeat(2000)}`;
const signal = new AbortController().signal;
const said = (...texts) =>
  scripted(
    "a",
    texts.map((text) => ({ text })),
  );
const image = (version, ...layers) => ({
  version,
  bases: ["b1"],
  head: Buffer.from(version),
  layers: layers.map((layer) => Buffer.from(layer)),
});

for (const kind of ["memory", "sqlite", "postgres"]) {
  describe.skipIf(isMissing(kind))(kind, () => {
    test("any id, text and bytes come back as they went in", async () => {
      const connect = await connections(kind);
      const address = { userId: ODD, sessionId: ODD };
      const message = content("user", ODD, inlineData("application/octet-stream", Uint8Array.of(0, 255)));
      const state = JSON.parse(
        JSON.stringify({ [ODD]: ODD, [`user:${ODD}`]: [null, 1e-7], "app:k": { a: ODD } }).replace(
          '"a"',
          '"__proto__"',
        ),
      );
      // A runner creates no session with such ids, and goes on with one that an earlier release created.
      await (await (await connect()).openSession({ appName: "app", ...address }, signal)).release();
      await runnerOf(said(ODD), await connect()).say(message, { ...address, state });
      const { sessions, store } = runnerOf(said(), await connect());
      const session = await sessions.get(address);
      expect(session.events.map((event) => event.content)).toEqual([message, content("model", ODD)]);
      expect(JSON.stringify(Object.entries(session.state.all()).sort())).toBe(
        JSON.stringify(Object.entries(state).sort()),
      );
      expect(await sessions.list(ODD)).toEqual([
        { sessionId: ODD, lastUpdateTime: session.events[1].timestamp, state },
      ]);
      expect(await sessions.has({ userId: ODD, sessionId: ODD.replace("\ud800", "\ufffd") })).toBe(false);
      expect((await store.memory.search({ appName: "app", userId: ODD }, "QUOTED", 9)).map(({ text }) => text)).toEqual(
        [ODD, ODD],
      );
    });

    test("turns of one session never interleave, and each sees the others' events", async () => {
      const connect = await connections(kind);
      const count = tool("count", async (_, { state }) => {
        const n = state.get("n") ?? 0;
        await tick();
        state.set("n", n + 1);
      });
      const replies = Array(5)
        .fill([calls("count"), { text: "Done." }])
        .flat();
      const runners = [
        runnerOf(scripted("a", replies, { tools: [count] }), await connect()),
        runnerOf(scripted("a", replies, { tools: [count] }), await connect()),
      ];
      await Promise.all(Array.from({ length: 10 }, (_, n) => runners[n % 2].say("Go")));
      expect(await runners[0].state()).toEqual({ n: 10 });
      expect((await runners[1].events()).map((event) => event.content.role)).toEqual(
        Array(10).fill(["user", "model", "tool", "model"]).flat(),
      );
    });

    test("a run that waits for a held session can be cancelled", async () => {
      const connect = await connections(kind);
      const held = await (await connect()).openSession(KEY, signal);
      const runner = runnerOf(said("Hi"), await connect());
      await expect(runner.say("Go", { signal: AbortSignal.timeout(50) })).rejects.toThrow("cancelled");
      await held.release();
      expect((await runner.say("Go")).text).toBe("Hi");
    });

    test("concurrent sessions keep each other's user: and app: keys", async () => {
      const connect = await connections(kind);
      const both = gate();
      let arrived = 0;
      const write = tool("write", async (_, { state, sessionId }) => {
        if (++arrived === 2) both.open();
        await both.opened;
        for (const scope of ["user", "app"]) state.set(`${scope}:${sessionId}`, 1);
      });
      const run = async (sessionId) =>
        runnerOf(scripted("a", [calls("write"), { text: "Done." }], { tools: [write] }), await connect()).say("Go", {
          sessionId,
        });
      await Promise.all([run("s"), run("t")]);
      expect(await runnerOf(said(), await connect()).state()).toEqual({
        "user:s": 1,
        "user:t": 1,
        "app:s": 1,
        "app:t": 1,
      });
    });

    test("a paused call is found by its user alone, and resumes on another connection", async () => {
      const connect = await connections(kind);
      const tools = [tool("pay", () => "paid", { approval: "always" })];
      const { pending } = await runnerOf(scripted("a", [calls("pay")], { tools }), await connect()).say("Go");
      const runner = runnerOf(scripted("a", [{ echo: true }], { tools }), await connect());
      expect([
        await runner.store.findPausedCall(KEY, pending[0].id),
        await runner.store.findPausedCall({ ...KEY, userId: "other" }, pending[0].id),
      ]).toEqual(["s", undefined]);
      expect((await runner.answer(pending[0])).text).toBe('{"result":"paid"}');
    });

    test("concurrent saves of an artifact get a version each", async () => {
      const connect = await connections(kind);
      const stores = [await connect(), await connect()];
      const { artifacts } = stores[0];
      await openIn(stores[0], "s");
      const versions = await Promise.all(
        [0, 1, 2, 3].map((n) => stores[n % 2].artifacts.save(KEY, ODD, { text: String(n) })),
      );
      expect([versions.toSorted(), await artifacts.versions(KEY, ODD), await artifacts.list(KEY)]).toEqual([
        [0, 1, 2, 3],
        [0, 1, 2, 3],
        [ODD],
      ]);
      const loaded = await Promise.all(
        [undefined, 0, 4, -1, 0.5, 1e12].map((version) => artifacts.load(KEY, ODD, version)),
      );
      expect(loaded.map((part) => part?.text)).toEqual([
        String(versions.indexOf(3)),
        String(versions.indexOf(0)),
        ...Array(4),
      ]);
      await artifacts.delete(KEY, ODD);
      expect(await artifacts.list(KEY)).toEqual([]);
    });

    test("the latest versions are listed, and a stamp tells one from a deleted namesake", async () => {
      const store = await (await connections(kind))();
      const { artifacts } = store;
      await openIn(store, "s");
      for (const name of ["user:k", "b", "a", "b"]) await artifacts.save(KEY, name, { text: name });
      const before = await artifacts.latest(KEY);
      await artifacts.delete(KEY, "a");
      await artifacts.save(KEY, "a", { text: "anew" });
      const after = await artifacts.latest(KEY);
      expect(after.map(({ name, version, stamp }, index) => [name, version, stamp === before[index].stamp])).toEqual([
        ["a", 0, false],
        ["b", 1, true],
        ["user:k", 0, true],
      ]);
    });

    test("memory ranks by shared words, in any script, for one user, whatever the query holds", async () => {
      const store = await (await connections(kind))();
      const { memory } = store;
      await openIn(store, "s");
      const huge = Array.from({ length: 150_000 }, (_, n) => `w${n}`).join(" ");
      await memory.add(
        KEY,
        ["red kettle", "red bicycle", "私は東京に住む", "Ärger", "?!", huge].map((text) => ({
          sessionId: "s",
          author: "user",
          text,
          timestamp: 1,
        })),
      );
      const found = async (query, user = KEY) =>
        (await memory.search(user, query, 9)).map(({ text }) => text.slice(0, 12));
      expect(await found('"Red" OR kettle* \' | \\ (')).toEqual(["red kettle", "red bicycle"]);
      expect([
        await found("東京"),
        await found("äRGER"),
        await found("w1"),
        await found("?!"),
        await found("red", { ...KEY, userId: "other" }),
      ]).toEqual([["私は東京に住む"], ["Ärger"], ["w0 w1 w2 w3 "], [], []]);
    });

    test("an image is saved in layers, and is not sent to a holder of its version", async () => {
      const session = await (await (await connections(kind))()).openSession(KEY, signal);
      await session.images.save(ODD, image("v1", "a", "b"), 0);
      await session.images.save(ODD, image("v2", "a", "\0c", "d"), 1);
      expect([
        await session.images.load(ODD, "v1"),
        await session.images.load(ODD, "v2"),
        await session.images.load("other", undefined),
      ]).toEqual([image("v2", "a", "\0c", "d"), "known", undefined]);
    });

    test("deleting a session takes its own data, and leaves the user's", async () => {
      const connect = await connections(kind);
      const agent = said("kettle", "Anew.");
      const runner = runnerOf(agent, await connect());
      const { store } = runner;
      await runner.say("Go", { state: { own: 1, "user:k": 2 } });
      for (const name of ["own", "user:kept"]) await store.artifacts.save(KEY, name, { text: name });
      const session = await store.openSession(KEY, signal);
      await session.images.save("python", image("v1", "a"), 0);
      await session.release();

      await runnerOf(said(), await connect()).sessions.delete(SESSION);
      expect([
        await runner.sessions.list("u"),
        await store.artifacts.list(KEY),
        await store.memory.search(KEY, "kettle", 9),
      ]).toEqual([[], ["user:kept"], []]);
      await runner.say("Again");
      expect([outline(agent.requests[1]), await runner.state()]).toEqual([["user: Again"], { "user:k": 2 }]);
      expect(await (await store.openSession(KEY, signal)).images.load("python", undefined)).toBeUndefined();
    });

    test("a late artifact or memory entry brings nothing of a deleted session back", async () => {
      const connect = await connections(kind);
      const runner = runnerOf(said("Hi"), await connect());
      const { artifacts, memory } = await connect();
      const late = () => [
        artifacts.save(KEY, "late", { text: "kettle" }),
        memory.add(KEY, [{ sessionId: "s", author: "user", text: "kettle", timestamp: 1 }]),
      ];
      await runner.say("Go");
      let isDeleted = false;
      const deleted = runner.sessions.delete(SESSION).finally(() => {
        isDeleted = true;
      });
      while (!isDeleted) await Promise.allSettled([...late(), tick()]);
      await deleted;
      await Promise.all(late().map((write) => expect(write).rejects.toMatchObject({ kind: "session" })));
      expect([
        await runner.sessions.has(SESSION),
        await artifacts.list(KEY),
        await memory.search(KEY, "kettle", 9),
      ]).toEqual([false, [], []]);
    });

    test("a list gives each session its own state, with the user's and the defaults", async () => {
      const connect = await connections(kind);
      const stateSchema = { n: { schema: {} }, "user:k": { schema: {} }, size: { schema: { default: 3 } } };
      const { sessions } = runnerOf(scripted("a", [], { stateSchema }), await connect());
      const address = (sessionId) => ({ userId: "u", sessionId });
      await sessions.create(address("changed"), { n: 1, "user:k": "old" });
      await sessions.setState(address("changed"), { n: 2, size: null });
      await sessions.create(address("anew"), { n: 9, "user:k": "new" });
      await sessions.delete(address("anew"));
      await sessions.create(address("anew"));
      await sessions.create({ userId: "other", sessionId: "changed" }, { n: 5 });
      expect(Object.fromEntries((await sessions.list("u")).map(({ sessionId, state }) => [sessionId, state]))).toEqual({
        changed: { n: 2, "user:k": "new", size: null },
        anew: { "user:k": "new", size: 3 },
      });
      const one = await (await connect()).listSessions(KEY, "anew");
      expect(one.map(({ sessionId }) => sessionId)).toEqual(["anew"]);
    });

    test("a session created with events holds them in order, and their last state", async () => {
      const source = runnerOf(said("One.", "Two."));
      await source.say("First", { state: { n: 1, "user:k": 1 } });
      await source.say("Second", { state: { n: 2, "user:k": 2 } });
      const events = await source.events();
      const copy = runnerOf(said("Three."), await (await connections(kind))());
      await copy.sessions.create(SESSION, {}, events);
      expect(await copy.sessions.list("u")).toEqual(await source.sessions.list("u"));
      await copy.say("Third");
      expect((await copy.events()).slice(0, -2)).toEqual(events);
    });

    test("of two creations of one session, one succeeds", async () => {
      const connect = await connections(kind);
      const runners = [runnerOf(said(), await connect()), runnerOf(said(), await connect())];
      const created = await Promise.all(runners.map(({ sessions }, n) => sessions.create(SESSION, { n })));
      expect(created.toSorted()).toEqual([false, true]);
      await runners[0].sessions.setState(SESSION, { more: 1 });
      expect(await runners[1].state()).toEqual({ n: created.indexOf(true), more: 1 });
    });
  });
}
