import {
  content,
  InMemoryStore,
  inlineData,
  javascriptTool,
  type Llm,
  modelAgent,
  pythonTool,
  type Store,
  textOf,
} from "adk-gen";
import { describe, expect, test } from "vitest";
import { runnerOf, SESSION, tool } from "../support/agents.js";
import { connections, KEY, openIn } from "../support/stores.js";
import { either, folderWith, IS_PYTHON, ON_ENGINE, read } from "./harness.js";

const HAS_LOG = either("'log' in globals()", "typeof log !== 'undefined'");
const START = either("log = []", "const log = []");
const add = (item: string) => either(`log.append('${item}')`, `void log.push('${item}')`);
const write = (path: string, text: string) =>
  either(`__import__('pathlib').Path('${path}').write_text('${text}')`, `fs.writeFileSync('${path}', '${text}')`);

/** Its model runs each message but "chat" as code. If that gives "refund", it calls that tool and runs `afterApproval`. */
function replOn(store: Store, grants = {}, afterApproval?: string) {
  const notes: string[] = [];
  const model: Llm = {
    name: "obedient",
    async *generateContent({ contents }) {
      notes.splice(0, notes.length, ...contents.map(textOf).filter((text) => text.includes("taken back")));
      const last = contents.at(-1);
      const call = (name, args) => [{ functionCall: { id: "c", name, args } }];
      let parts: object[] = [{ text: "done" }];
      if (last.role === "user" && !textOf(last).endsWith("chat")) parts = call("run", { code: textOf(last) });
      else if (last.parts[0].functionResponse?.name === "refund") parts = call("run", { code: afterApproval });
      else if (last.parts[0].functionResponse?.response.output === "refund") parts = call("refund", {});
      yield { content: { role: "model", parts } };
    },
  };
  const refund = tool("refund", () => "paid", { approval: true });
  const sandbox = (IS_PYTHON ? pythonTool : javascriptTool)({ name: "run", mode: "repl", ...ON_ENGINE, ...grants });
  const runner = runnerOf(modelAgent({ name: "a", model, instruction: "", tools: [sandbox, refund] }), store);
  /** The output of the code, followed by its notice if it has one. */
  const run = async (code: string, messageId?: string) => {
    await runner.say(code, { messageId });
    const { output, stderr } = (await runner.results()).at(-1);
    return stderr ? [output, stderr] : output;
  };
  return Object.assign(runner, { run, notes });
}

describe.each(["memory", "sqlite"])("after a rewind, a REPL on the %s store", (kind) => {
  test("has the variables and /tmp from before the last turn, however often that is replaced", async () => {
    const connect = await connections(kind);
    const [one, other] = [replOn(await connect()), replOn(await connect())];
    await one.run(`${write("/tmp/f", "kept")}\n${START}`);
    await one.run(add("a"));
    await one.run(`${write("/tmp/f", "changed")}\n${add("b")}`, "last");
    await one.run(add("c"), "last");
    await other.run(add("d"), "last");
    expect(await one.run("log")).toEqual(["a", "d"]);
    expect(await one.run(read("/tmp/f"))).toBe("kept");
    expect(one.notes).toEqual([]);
  });

  test("is put back across turns that ran no code", async () => {
    const repl = replOn(await (await connections(kind))());
    await repl.run(START);
    await repl.say("chat", { messageId: "early" });
    await repl.run(add("a"));
    await repl.say("chat", { messageId: "late" });
    expect(await repl.run("log", "late")).toEqual(["a"]);
    await repl.say("chat", { messageId: "late" });
    await repl.say("chat", { messageId: "chat" });
    expect(await repl.run("log", "chat")).toEqual(["a"]);
  });

  test("is empty when no code stands, and says so only if it has lost what stands", async () => {
    const repl = replOn(await (await connections(kind))());
    await repl.run(START, "first");
    await repl.run(add("a"), "second");
    await repl.run(add("b"));
    const lost = [false, expect.stringContaining("rewound further back than they are kept")];
    expect(await repl.run(HAS_LOG, "second")).toEqual(lost);
    expect(await repl.run(HAS_LOG, "second")).toEqual(lost);
    expect(await repl.run(START)).toBe(null);
    expect(await repl.run(HAS_LOG, "first")).toBe(false);
  });
});

test("a run that paused is taken back whole", async () => {
  const repl = replOn(new InMemoryStore(), {}, add("after"));
  await repl.run(START);
  const { pending } = await repl.say(`${add("before")}\n"refund"`, { messageId: "m" });
  await repl.answer(pending[0]);
  expect(await repl.run("log", "m")).toEqual([]);
});

test("an edited message's file takes the place of the one that it had, and an earlier one stays", async () => {
  const repl = replOn(new InMemoryStore(), { artifacts: "read-only" });
  const attach = (text: string, messageId: string) =>
    repl.say(content("user", inlineData("text/plain", Buffer.from(text), "a.txt"), "chat"), { messageId });
  await attach("first", "m1");
  await attach("second", "m2");
  await attach("third", "m2");
  const load = async (version: number) =>
    atob((await repl.store.artifacts.load(KEY, "a.txt", version)).inlineData.data);
  expect(await Promise.all((await repl.store.artifacts.versions(KEY, "a.txt")).map(load))).toEqual(["first", "third"]);
  expect(await repl.run(read("/artifacts/a.txt"), "m2")).toBe("first");
});

test("a file that rewound code saved is as it was, and the model is told of a mount", async () => {
  const mounts = { "/out": { from: folderWith(), access: "read-write" } };
  const repl = replOn(new InMemoryStore(), { artifacts: "read-write", mounts });
  await repl.run(write("/artifacts/a.txt", "first"));
  await repl.run(write("/artifacts/a.txt", "other"), "m");
  expect(await repl.run(read("/artifacts/a.txt"), "m")).toBe("first");
  expect(await repl.store.artifacts.versions(KEY, "a.txt")).toEqual([0]);
  expect(repl.notes).toEqual([expect.stringContaining("is still there: /out")]);
});

describe.skipIf(ON_ENGINE.engine === "native")("code that paused", () => {
  const pay = tool("pay", () => "paid", { approval: true });
  const PAY = either("pay()", "await pay()");

  test("is discarded with its run", async () => {
    const repl = replOn(new InMemoryStore(), { functions: [pay] });
    await repl.run(START);
    const { pending } = await repl.say(`${add("a")}\n${PAY}`);
    const call = (await repl.events()).findLast(({ content }) => content?.parts[0].functionCall);
    const slot = async () => {
      const session = await openIn(repl.store, "s");
      return session.images.load(`paused call ${call.content.parts[0].functionCall.id}`, "").finally(session.release);
    };
    expect(await slot()).toBeDefined();
    await repl.sessions.rewind(SESSION, call.invocationId);
    expect(await slot()).toBeUndefined();
    await expect(repl.answer(pending[0])).rejects.toThrow("no call with the id");
    expect(await repl.run("log")).toEqual([]);
    expect(repl.notes).toEqual([]);
  });

  test("has its approved call told", async () => {
    const repl = replOn(new InMemoryStore(), { functions: [pay] });
    await repl.answer((await repl.say(PAY, { messageId: "m" })).pending[0]);
    await repl.say("chat", { messageId: "m" });
    expect(repl.notes).toEqual([expect.stringContaining('pay {} gave {"result":"paid"}')]);
  });
});
