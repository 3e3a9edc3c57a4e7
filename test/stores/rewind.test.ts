import { type Llm, modelAgent, type Store, textOf } from "adk-gen";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { outline, runnerOf, SESSION, tool } from "../support/agents.js";
import { connections, isMissing, KEY } from "../support/stores.js";

/** What one turn does. Its message is this as JSON. */
interface Step {
  words?: string;
  set?: Record<string, unknown>;
  save?: [name: string, text: string][];
  remove?: string;
  transfer?: boolean;
  start?: boolean;
}

/** Two agents that do as a `Step` says. `seen` is the agent and the history of the latest request. */
function replicaOn(store: Store) {
  const seen: string[] = [];
  const act = tool("act", async ({ set = {}, save = [], remove }: Step, ctx) => {
    if (remove) await ctx.artifacts.delete(remove);
    for (const [key, value] of Object.entries(set)) ctx.state.set(key, value);
    for (const [name, text] of save) await ctx.artifacts.save(name, text);
  });
  const agentNamed = (name: string, other: string, transfer: () => object[]) => {
    const model: Llm = {
      name,
      async *generateContent(request) {
        seen.splice(0, seen.length, name, ...outline(request));
        const text = textOf(request.contents.at(-1));
        const step: Step = text.startsWith("{") ? JSON.parse(text) : {};
        const call = (called: string, args = {}) => ({ functionCall: { id: called, name: called, args } });
        const parts = [
          ...(step.set || step.save || step.remove ? [call("act", step)] : []),
          ...(step.start ? [call("start")] : []),
          ...(step.transfer ? [call("transfer_to_agent", { agent_name: other })] : []),
        ];
        yield { content: { role: "model", parts: parts.length > 0 ? parts : [{ text: `said ${step.words}` }] } };
      },
    };
    const tools = [act, tool("start", () => "started", { longRunning: true })];
    return modelAgent({ name, description: name, model, instruction: "", tools, transfer });
  };
  const front = agentNamed("front", "back", () => [back]);
  const back = agentNamed("back", "front", () => [front]);
  const runner = runnerOf(front, store);
  const take = (step: Step, messageId?: string, sessionId = "s") =>
    runner.say(JSON.stringify(step), { messageId, sessionId });
  const rewind = async (messageId: string, sessionId = "s") => {
    const address = { ...SESSION, sessionId };
    const { events } = await runner.sessions.get(address);
    await runner.sessions.rewind(address, events.findLast((event) => event.messageId === messageId).invocationId);
  };
  return Object.assign(runner, { take, rewind, seen });
}

async function filesIn({ artifacts }: Store, sessionId = "s") {
  const key = { ...KEY, sessionId };
  const files = {};
  for (const name of await artifacts.list(key)) {
    const loads = (await artifacts.versions(key, name)).map((version) => artifacts.load(key, name, version));
    files[name] = (await Promise.all(loads)).map(({ text }) => text);
  }
  return files;
}

const remembered = async ({ memory }: Store, query: string, sessionId = "s") =>
  (await memory.search(KEY, query, 10_000))
    .flatMap((entry) => (entry.sessionId === sessionId ? entry.text : []))
    .sort();

describe.each(["memory", "sqlite", "postgres"])("%s", (kind) => {
  const it = test.skipIf(isMissing(kind));

  it("a rewind leaves an upload from outside any run, and says what it cannot put back", async () => {
    const store = await (await connections(kind))();
    const replica = replicaOn(store);
    await replica.take({ save: [["old", "0"]] });
    const save: Step["save"] = [
      ["a", "rewound"],
      ["user:b", "shared"],
    ];
    await replica.take({ save, remove: "old", set: { "user:n": 1 }, start: true }, "m");
    await store.artifacts.save(KEY, "a", { text: "uploaded" });
    await replica.take({ save: [["a", "later"]] });
    await replica.take({}, "m");
    expect(await filesIn(store)).toEqual({ a: ["rewound", "uploaded"], "user:b": ["shared"] });
    expect(await replica.state()).toEqual({ "user:n": 1 });
    expect(replica.seen.at(-2).split("\n").slice(1)).toEqual([
      expect.stringMatching(/These calls were made.*: start {} gave {"result":"started"}$/),
      "- These state keys keep their new values: user:n",
      "- These artifacts keep their changes: user:b",
      "- These artifacts were deleted, and are not back: old]",
    ]);
  });

  it("a rewind leaves an upload that has the name and the version of a run's deleted file", async () => {
    const store = await (await connections(kind))();
    const replica = replicaOn(store);
    await replica.take({ save: ["a", "b", "b"].map((name) => [name, "rewound"]) }, "m");
    for (const name of ["a", "b"]) {
      await store.artifacts.delete(KEY, name);
      await store.artifacts.save(KEY, name, { text: "uploaded" });
    }
    await replica.take({ save: [["a", "later"]] });
    await replica.rewind("m");
    expect(await filesIn(store)).toEqual({ a: ["uploaded"], b: ["uploaded"] });
  });

  it("the next turn finishes a rewind that was cut short after its event, and spares a later upload", async () => {
    const connect = await connections(kind);
    const store = await connect();
    const replica = replicaOn(store);
    await replica.take({ save: [["a", "kept"]] });
    await replica.take({ words: "secret", save: ["a", "b", "c"].map((name) => [name, "rewound"]) }, "m");
    vi.spyOn(store.artifacts, "removeVersions").mockRejectedValueOnce(new Error("the process died"));
    await expect(replica.rewind("m")).rejects.toThrow("the process died");
    expect(await remembered(store, "secret")).toEqual([]);
    await store.artifacts.delete(KEY, "c");
    await store.artifacts.save(KEY, "c", { text: "uploaded" });
    await replica.sessions.setState(SESSION, { n: 1 });
    await replicaOn(await connect()).take({});
    expect(await filesIn(store)).toEqual({ a: ["kept"], c: ["uploaded"] });
  });

  it("random turns and rewinds, on two replicas, equal a session that ran only the turns that stand", async () => {
    const name = fc.constantFrom("a", "b", "c");
    const set = fc.dictionary(name, fc.constantFrom(null, 1, 2, [3]), { noNullPrototype: true });
    const step = fc.record(
      {
        words: fc.constantFrom("red", "green", "blue"),
        set,
        save: fc.array(fc.tuple(name, fc.constantFrom("x", "y", "z")), { maxLength: 3 }),
        transfer: fc.boolean(),
      },
      { requiredKeys: ["words"], noNullPrototype: true },
    );
    const kinds = fc.constantFrom("turn", "turn", "turn", "replace", "rewind", "setState");
    const move = fc.record({ kind: kinds, step, set, target: fc.nat(), replica: fc.nat(1) });
    const connect = await connections(kind);
    const replicas = [replicaOn(await connect()), replicaOn(await connect())];
    const [first] = replicas;
    const outcomeOf = async (sessionId: string) => {
      const listed = (await first.sessions.list("u")).find((summary) => summary.sessionId === sessionId).state;
      const before = { listed, files: await filesIn(first.store, sessionId) };
      await first.take({}, undefined, sessionId);
      const state = await first.state({ ...SESSION, sessionId });
      return {
        ...before,
        state,
        seen: [...first.seen],
        memory: await remembered(first.store, "red green blue", sessionId),
      };
    };
    let sessions = 0;
    const property = fc.asyncProperty(fc.array(move, { minLength: 4, maxLength: 12 }), async (moves) => {
      const [rewound, plain] = [`rewound${++sessions}`, `plain${sessions}`];
      for (const sessionId of [rewound, plain]) await first.sessions.create({ ...SESSION, sessionId });
      let standing: { id?: string; step?: Step; set?: object }[] = [];
      for (const [index, { kind: does, step, set, target, replica }] of moves.entries()) {
        const turns = standing.filter(({ id }) => id);
        const taken = does === "replace" || does === "rewind" ? turns[target % turns.length] : undefined;
        if (taken) standing = standing.filter(({ id }, place) => !id || place < standing.indexOf(taken));
        const id = taken?.id ?? `m${index}`;
        if (does === "setState") {
          await replicas[replica].sessions.setState({ ...SESSION, sessionId: rewound }, set);
          standing.push({ set });
        } else if (does === "rewind" && taken) {
          await replicas[replica].rewind(id, rewound);
        } else {
          await replicas[replica].take(step, id, rewound);
          standing.push({ id, step });
        }
      }
      for (const { step, set } of standing)
        await (step
          ? first.take(step, undefined, plain)
          : first.sessions.setState({ ...SESSION, sessionId: plain }, set));
      expect(await outcomeOf(rewound)).toEqual(await outcomeOf(plain));
    });
    await fc.assert(property, { seed: 17, numRuns: kind === "memory" ? 150 : 15 });
  });
});
