import { cpSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import {
  customAgent,
  loopAgent,
  oneShotExecutor,
  parallelAgent,
  pythonTool,
  replExecutor,
  sequenceAgent,
  sqliteStore,
} from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { artifactText } from "../../runtime/values/media.js";
import { coder, desk } from "../code-mode/desk.js";
import { folderWith } from "../sandbox/harness.js";
import { SESSION, scripted, tool } from "../support/agents.js";

const KEY = { appName: "app", ...SESSION };

async function durableStore() {
  const store = await sqliteStore(join(folderWith(), "sessions.db"));
  onTestFinished(() => store.close());
  return store;
}

async function storedBytes(store, callId) {
  const session = await store.openSession(KEY, new AbortController().signal);
  const image = await session.images.load(`paused call ${callId}`, undefined).finally(() => session.release());
  return (image?.layers ?? []).reduce((total, layer) => total + layer.length, 0);
}

describe.each(["one-shot", "repl"])("in %s mode, Python goes on from a call", (mode) => {
  test.each([
    ["a loop", "out = []\nfor n in (1, 200, 2, 300): out.append(refund(n))\nout"],
    ["a comprehension", "[refund(n) for n in (1, 200, 2, 300)]"],
    ["a generator", "def g():\n  for n in (1, 200, 2, 300): yield refund(n)\nlist(g())"],
    ["a sort key", "ns = [1, 200, 2, 300]\nassert sorted(ns, key=refund) == [1, 2, 200, 300]\nns"],
    [
      "a with and a try",
      "with open('f', 'w') as f:\n  try: out = [*map(refund, (1, 200, 2))]\n  finally: out.append(refund(300))\nout",
    ],
    [
      "a coroutine",
      "import asyncio\nasync def f(n): return refund(n)\nawait asyncio.gather(*map(f, (1, 200, 2, 300)))",
    ],
    [
      "SQLite",
      "import sqlite3\nc = sqlite3.connect('db')\nc.create_function('r', 1, refund)\nc.execute('select r(1), r(200), r(2), r(300)').fetchone()",
    ],
  ])("in %s", async (_, code) => {
    const shop = desk({ mode });
    const shown = await shop.answerAll(shop.code(code));
    expect(shown).toEqual(
      [200, 300].map((amount) => ({ id: expect.any(String), name: "refund", args: { amount }, agent: "a" })),
    );
    expect(await shop.last()).toMatchObject({ status: "success", output: [1, 200, 2, 300], stderr: "" });
    expect(shop.paid).toEqual([1, 200, 2, 300]);
  });
});

test("nothing from before a pause happens twice, and all that was read keeps its value", async () => {
  const [data, out] = [folderWith({ "in.txt": "old" }), folderWith()];
  const mounts = { "/data": { from: data }, "/out": { from: out, access: "read-write", shared: true } };
  const seen = [];
  const note = tool("note", ({ values }) => seen.push(values));
  const shop = desk({ mounts, clock: true, functions: [note], store: await durableStore() });
  const turn = await shop.code(`import os, random, time, uuid
log = open('/out/log', 'a')
print('before'); print('before', file=log, flush=True)
open('/tmp/scratch', 'a').write('once')
values = [random.random(), os.urandom(8).hex(), str(uuid.uuid4()), time.time(), open('/data/in.txt').read()]
note(values=values)
refund(100)
print('after'); print('after', file=log, flush=True)
values + [open('/data/in.txt').read(), open('/tmp/scratch').read()]`);
  writeFileSync(join(data, "in.txt"), "new");
  await shop.answerAll(turn);
  expect(await shop.last()).toMatchObject({ stdout: "before\nafter\n", output: [...seen[0], "new", "once"] });
  expect([seen.length, seen[0][4], readFileSync(join(out, "log"), "utf8")]).toEqual([1, "old", "before\nafter\n"]);
});

test("files that are open at a pause go on as they were, on a machine that has other copies of them", async () => {
  const rows = Array.from({ length: 5000 }, (_, index) => `${index}\n`).join("");
  const names = Array.from({ length: 30 }, (_, index) => [`inbox/${index}`, ""]);
  const [here, there] = [folderWith({ rows, ...Object.fromEntries(names) }), folderWith()];
  const mountsOf = (from) => ({ "/m": { from, access: "read-write", shared: true } });
  const shop = desk({ mounts: mountsOf(here) });
  const { pending } = await shop.code(`import os
rows, out, listed = open('/m/rows'), open('/m/out', 'w', buffering=1), 0
total = int(next(rows)); out.write('a\\n')
for entry in os.scandir('/m/inbox'):
  os.remove(entry.path); listed += 1
  if listed == 10: refund(100)
out.write('b\\n')
total + sum(map(int, rows)), listed`);
  cpSync(here, there, { recursive: true });
  writeFileSync(join(there, "other"), "changed");
  renameSync(join(there, "other"), join(there, "rows"));
  rmSync(join(here, "out"));
  await shop.replica({ mounts: mountsOf(there) }).answer(pending[0]);
  expect(await shop.last()).toMatchObject({ stderr: "", output: [(4999 * 5000) / 2, 30] });
  expect([readFileSync(join(there, "out"), "utf8"), readdirSync(join(there, "inbox"))]).toEqual(["a\nb\n", []]);
});

describe("a file that is open at a pause", () => {
  function withOut(files = {}) {
    const out = folderWith(files);
    return {
      out,
      shop: desk({ mounts: { "/out": { from: out, access: "read-write", shared: true } }, artifacts: "read-write" }),
    };
  }

  test.each(["/out", "/artifacts"])("in %s shows what the code writes later, and needs no name", async (folder) => {
    const { shop } = withOut();
    const code = `import tempfile
open('${folder}/paid', 'w').close()
paid, nameless = open('${folder}/paid'), tempfile.TemporaryFile(dir='${folder}', buffering=0)
for order in 'AAB':
  paid.seek(0); nameless.write(order.encode())
  if order not in paid.read():
    refund(100)
    with open('${folder}/paid', 'a') as more: more.write(order)
nameless.seek(0); nameless.read().decode()`;
    await shop.answerAll(shop.code(code));
    expect([(await shop.last()).output, shop.paid]).toEqual(["AAB", [100, 100]]);
  });

  test("for appending goes on under its name when it has been rotated", async () => {
    const { shop, out } = withOut();
    const turn = await shop.code(
      "log = open('/out/log', 'a', buffering=1)\nprint(1, file=log); print(refund(100), file=log)",
    );
    renameSync(join(out, "log"), join(out, "log.1"));
    await shop.answerAll(turn);
    expect(["log.1", "log"].map((name) => readFileSync(join(out, name), "utf8"))).toEqual(["1\n", "100\n"]);
  });

  test.each([
    ["too large to copy, and is replaced", "rb", 17 * 2 ** 20],
    ["being written, and is replaced", "r+b", 10],
  ])("stops the code from going on if it is %s", async (_, mode, size) => {
    const { shop, out } = withOut({ file: "A" });
    truncateSync(join(out, "file"), size);
    const turn = await shop.code(`f = open('/out/file', '${mode}')\nf.read(1), refund(100), f.read(1)`);
    writeFileSync(join(out, "new"), "B");
    truncateSync(join(out, "new"), size);
    renameSync(join(out, "new"), join(out, "file"));
    await shop.answerAll(turn);
    expect([(await shop.last()).stderr, shop.paid]).toEqual([
      expect.stringContaining("a file that the code had open"),
      [],
    ]);
  });
});

describe("when a function's parameters change during a pause,", () => {
  const made = [];
  const pay = (properties) => [
    tool("pay", (args) => made.push(args), { parameters: { type: "object", properties }, approval: ({ n }) => n > 1 }),
  ];

  test("positional arguments keep their meaning", async () => {
    const shop = desk();
    const { pending } = await shop.replica({ functions: pay({ n: {}, to: {} }) }).code("pay(2, 'a'), pay(1, 'b')");
    await shop.replica({ functions: pay({ to: {}, n: {} }) }).answer(pending[0]);
    expect(made.splice(0)).toEqual([
      { n: 2, to: "a" },
      { n: 1, to: "b" },
    ]);
  });

  test("an approved call does not run with an argument that was not shown", async () => {
    const shop = desk();
    const { pending } = await shop.replica({ functions: pay({ n: {} }) }).code("pay(2)");
    await shop.replica({ functions: pay({ n: {}, currency: { default: "USD" } }) }).answer(pending[0]);
    expect([made, (await shop.last()).stderr]).toEqual([[], expect.stringContaining("have changed since")]);
  });
});

test("the model is told of each of thousands of calls, and of an agent that had got halfway", async () => {
  const around = (inner, refund) =>
    coder("a", [pythonTool({ name: "code", functions: [coder("clerk", [inner]), refund] })]);
  const shop = desk({ around });
  await shop.code(`for n in range(3000): refund(n / 100)\nclerk('["refund(1), refund(100)"]')`);
  await shop.code();
  const { error } = (await shop.results()).find((result) => result.error?.includes("clerk"));
  expect(error).toMatch(/refund, done \(3000\): [^…]*\n- clerk, stopped halfway/);
});

test("what code writes to /artifacts before a pause is saved once, when it ends", async () => {
  const shop = desk({ artifacts: "read-write", store: await durableStore() });
  await shop.code("open('/artifacts/old.txt', 'w').write('old')");
  const turn = await shop.code(`import os
os.remove('/artifacts/old.txt'); os.makedirs('/artifacts/later')
with open('/artifacts/report.txt', 'w', buffering=1) as report:
  for n in (100, 200): print(refund(n), file=report)
open('/artifacts/later/x.txt', 'w').write('x')
sorted(os.listdir('/artifacts'))`);
  expect(await shop.store.artifacts.list(KEY)).toEqual(["old.txt"]);
  await shop.answerAll(turn);
  const { output, files } = await shop.last();
  expect([output, files.map(({ version }) => version)]).toEqual([
    ["later", "report.txt"],
    [0, 0],
  ]);
  expect(artifactText(await shop.store.artifacts.load(KEY, "report.txt"))).toBe("100\n200\n");
});

test("a denial raises where the call stands", async () => {
  const shop = desk();
  await shop.answerAll(
    shop.code("try: refund(100)\nexcept HostFunctionError as e: print(e)\nrefund(200)"),
    () => false,
  );
  const { status, stdout, stderr } = await shop.last();
  expect([status, stdout, shop.paid]).toEqual(["failed", "the user denied this call, and it did not run\n", []]);
  expect(stderr).toMatch(/line 3[\s\S]*HostFunctionError: the user denied/);
});

test("overlapping calls wait together, and each may be answered alone", async () => {
  const shop = desk();
  const code =
    "from functools import partial\n[str(r) for r in gather((partial(refund, n) for n in (100, 1, 200, 300)), return_exceptions=True)]";
  const { pending } = await shop.code(code);
  expect([pending.map(({ args }) => args.amount), shop.paid]).toEqual([[100, 200, 300], [1]]);
  expect((await shop.replica().answer(pending[2])).pending).toEqual(pending.slice(0, 2));
  const approvals = [
    { id: pending[0].id, approved: false },
    { id: pending[1].id, approved: true },
  ];
  await shop.replica().ask({ ...SESSION, approvals });
  expect((await shop.last()).output).toEqual([expect.stringContaining("denied"), "1", "200", "300"]);
  expect(shop.paid).toEqual([1, 300, 200]);
  await expect(shop.answer(pending[2])).rejects.toThrow("already approved");
});

describe("JavaScript", () => {
  test("waits for overlapping calls together, awaited or not, and keeps its REPL", async () => {
    const shop = desk({ language: "javascript", mode: "repl", store: await durableStore() });
    const turn = await shop.code(
      "const done = [];\n[100, 1, 200].forEach(async (amount) => done.push(await refund({ amount })))",
    );
    expect(turn.pending.map(({ args }) => args.amount)).toEqual([100, 200]);
    await shop.answerAll(turn);
    await shop.code("done");
    expect((await shop.last()).output).toEqual([1, 100, 200]);
  });

  test("runs every approved call though another is denied, and tells the model which were made", async () => {
    const shop = desk({ language: "javascript" });
    const { pending } = await shop.code(
      "await Promise.all(Array.from({ length: 100 }, (_, n) => refund({ amount: 100 + n })))",
    );
    await shop.ask({ ...SESSION, approvals: pending.map(({ id }, index) => ({ id, approved: index > 0 })) });
    expect(shop.paid).toHaveLength(99);
    expect((await shop.last()).stderr).toMatch(
      /denied or refused, so not run \(1\): \{"amount":100\}\n- refund, done \(99\)/,
    );
  });

  test("that exits while calls wait is told that they did not run", async () => {
    const shop = desk({ language: "javascript" });
    await shop.code("refund({ amount: 100 }); await refund({ amount: 1 }); process.exit(0)");
    expect([(await shop.last()).stderr, shop.paid]).toEqual([
      expect.stringContaining("before 1 of its calls could run"),
      [1],
    ]);
  });

  test("has timers that stand still while it waits", async () => {
    const shop = desk({ language: "javascript" });
    const turn = await shop.code(
      'Promise.race([refund({ amount: 100 }), new Promise((end) => setTimeout(end, 400, "late"))])',
    );
    await setTimeout(500);
    await shop.answerAll(turn);
    expect((await shop.last()).output).toBe(100);
  });

  test("that fails lets its running calls end, and asks nobody about those that wait", async () => {
    const ended = [];
    const slow = tool("slow", async () => ended.push(await setTimeout(50, "slow")));
    const shop = desk({ language: "javascript", functions: [slow] });
    const turn = await shop.code("await Promise.all([refund({ amount: 100 }), slow(), refund({})])");
    expect([turn.status, (await shop.last()).status, ended, shop.paid]).toEqual(["done", "failed", ["slow"], []]);
  });
});

test("an approved call is in the log before it runs", async () => {
  const logged = [];
  const peek = tool("peek", async () => logged.push(...(await shop.records())), { approval: "always" });
  const shop = desk({ functions: [peek] });
  const [{ id }] = await shop.answerAll(shop.code("peek(a=1)"));
  expect(logged).toMatchObject([
    { id, status: "waiting" },
    { id, name: "peek", args: { a: 1 }, status: "running" },
  ]);
});

test("a waiting script holds no worker, and waiting counts against no timeout", async () => {
  const shop = desk({ limits: { timeoutMs: 1000, deadlineMs: 1000 } });
  const turn = await shop.code("import time\nstart = time.monotonic()\nrefund(100)\ntime.monotonic() - start");
  await shop.close();
  await setTimeout(1100);
  const runner = shop.replica();
  await runner.answer(turn.pending[0]);
  expect((await runner.last()).output).toBeLessThan(1);
});

test("the time that code took before a pause still counts, but its replay does not", async () => {
  const shop = desk({ limits: { timeoutMs: 1500 } });
  const spin = "import time\nend = time.monotonic() + 0.9\nwhile time.monotonic() < end: sum(range(50000))\n";
  await shop.answerAll(shop.code(`${spin}refund(100), refund(200)`));
  await shop.answerAll(shop.code(`${spin}refund(300)\n${spin}`));
  expect((await shop.results()).map(({ status }) => status)).toEqual(["success", "timeout"]);
});

test("a new message denies the call, tells the model what was done, and leaves the REPL as it was", async () => {
  const shop = desk({ mode: "repl", store: await durableStore() });
  await shop.code("x = 1");
  await shop.code("x = 2\nrefund(5), refund(100)");
  const [{ within }] = await shop.records();
  expect(await storedBytes(shop.store, within)).toBeGreaterThan(0);
  await shop.replica().code("x");
  const [, denied, after] = await shop.results();
  expect(denied.error).toMatch(
    /denied.*rolled back.*\n- refund, done \(1\): \{"amount":5\} gave .*\n- refund, never approved.*100/,
  );
  expect([after.output, after.stderr, shop.paid, await storedBytes(shop.store, within)]).toEqual([1, "", [5], 0]);
});

test("a REPL keeps what resumed code sets, even if it was evicted while the code waited", async () => {
  const shop = desk({ mode: "repl", limits: { sessions: 1 } });
  await shop.code("x = 1");
  const { pending } = await shop.code("y = x + refund(100)");
  await shop.say(JSON.stringify(["z = 1"]), { sessionId: "other" });
  await shop.answer(pending[0]);
  await shop.code("x, y");
  expect((await shop.results()).slice(1)).toMatchObject([{ stderr: "" }, { stderr: "", output: [1, 101] }]);
});

describe("code that cannot be resumed exactly does not make the call, and the model is told why:", () => {
  async function resumedAfter(change) {
    const shop = desk({ env: { A: "1" }, store: await durableStore() });
    const { pending } = await shop.code("refund(1), refund(100)");
    const changes = await change(shop.store, `paused call ${(await shop.records())[0].within}`);
    await shop.replica(changes).answer(pending[0]);
    const { status, stderr } = await shop.last();
    expect([status, shop.paid]).toEqual(["failed", [1]]);
    expect(stderr).toContain('refund, done (1): {"amount":1}');
    expect((await shop.records()).at(-1)).toMatchObject({ id: pending[0].id, failure: "not_run" });
    return stderr;
  }

  const editing = (edit) => async (store, slot) => {
    const session = await store.openSession(KEY, new AbortController().signal);
    await session.images.save(slot, edit(await session.images.load(slot, undefined)), 0);
    await session.release();
  };

  test("the grants have changed", async () => {
    expect(await resumedAfter(() => ({ env: { A: "2" } }))).toContain("grants changed");
  });

  test("what was stored is damaged", async () => {
    expect(await resumedAfter(editing((image) => ({ ...image, layers: [Buffer.from("x")] })))).toContain("damaged");
  });

  test("its replay takes another course", async () => {
    const shop = desk({ limits: { memoryBytes: 2 ** 27 } });
    const { pending } = await shop.code("try: n = len(bytes(2**26))\nexcept MemoryError: n = 0\nrefund(100 + n)");
    await shop.replica({ limits: { memoryBytes: 2 ** 25 } }).answer(pending[0]);
    expect([(await shop.last()).stderr, shop.paid]).toEqual([
      expect.stringContaining("did not bring them back exactly"),
      [],
    ]);
  });
});

test("code that has read too much to be kept is told so where it calls, and nobody is asked", async () => {
  const shop = desk({ mounts: { "/data": { from: folderWith({ big: "x".repeat(2 ** 22) }) } } });
  const turn = await shop.code("for _ in range(17): open('/data/big', 'rb').read()\nrefund(1)\nrefund(100)");
  expect([turn.status, shop.paid]).toEqual(["done", [1]]);
  expect((await shop.last()).stderr).toMatch(/HostFunctionError: refund needs .* more than 64 MiB.* did not run/);
});

test("too many calls that wait at once fail, and the others are asked", async () => {
  const shop = desk();
  const { pending } = await shop.code(
    "from functools import partial\ngather(partial(refund, 100) for _ in range(1001))",
  );
  await shop.ask({ ...SESSION, approvals: pending.map(({ id }) => ({ id, approved: true })) });
  expect([pending.length, shop.paid.length]).toEqual([1000, 1000]);
  expect((await shop.last()).stderr).toContain("at most 1000 calls");
});

test("a store that cannot keep the code asks nobody, and the model is told", async () => {
  const shop = desk({ store: await durableStore() });
  vi.spyOn(shop.store.bases, "keep").mockRejectedValue(new Error("full"));
  vi.spyOn(process, "emitWarning").mockImplementationOnce(() => {});
  expect((await shop.code("refund(100)")).status).toBe("done");
  expect([(await shop.last()).stderr, shop.paid]).toEqual([expect.stringContaining("the store failed"), []]);
});

test("later code for the same REPL waits behind code that has paused", async () => {
  const shop = desk({ mode: "repl" });
  await shop.answerAll(shop.code("xs = [refund(100)]", "xs.append(refund(200))", "xs"));
  expect((await shop.last()).output).toEqual([100, 200]);
});

describe("code pauses and goes on beneath", () => {
  const both = (sandbox) => [coder("a", [sandbox]), coder("b", [sandbox])];
  const adding = (amount) => `xs = globals().get('xs', []) + [refund(${amount})]`;
  test.each([
    ["a sequence", (sandbox) => sequenceAgent({ name: "w", agents: both(sandbox) })],
    ["a loop", (sandbox) => loopAgent({ name: "w", agents: both(sandbox), maxRounds: 1 })],
    ["parallel branches that share a REPL", (sandbox) => parallelAgent({ name: "w", agents: both(sandbox) })],
  ])("%s", async (_, around) => {
    const shop = desk({ mode: "repl", around });
    await shop.answerAll(shop.say(JSON.stringify({ a: [adding(100)], b: [adding(200)] })));
    await shop.say(JSON.stringify({ a: ["sorted(xs)"] }));
    expect([(await shop.last()).output, shop.paid.toSorted()]).toEqual([
      [100, 200],
      [100, 200],
    ]);
  });

  test("an agent that other code calls", async () => {
    const around = (inner, refund) => {
      const clerk = coder("clerk", [inner]);
      return coder("a", [pythonTool({ name: "code", functions: [clerk, refund] })]);
    };
    const shop = desk({ around });
    const code = "import json\nrefund(1), clerk(json.dumps(['refund(2), refund(100), refund(200)'])), refund(300)";
    const shown = await shop.answerAll(shop.code(code));
    expect(shown.map(({ agent }) => agent)).toEqual(["clerk", "clerk", "a"]);
    expect([(await shop.last()).output, shop.paid]).toEqual([
      [1, "done", 300],
      [1, 2, 100, 200, 300],
    ]);
  });
});

test("beneath a custom agent the run fails, the call does not run, and nothing stays stored", async () => {
  const around = (sandbox) =>
    customAgent({
      name: "c",
      agents: [coder("a", [sandbox])],
      async *run(ctx) {
        yield { content: { role: "model", parts: [{ text: (await ctx.runAgent("a")).text }] } };
      },
    });
  const shop = desk({ around });
  await expect(shop.code("refund(100)")).rejects.toThrow("the call of refund cannot wait");
  expect([shop.paid, await storedBytes(shop.store, (await shop.records())[0].within)]).toEqual([[], 0]);
});

test.each([oneShotExecutor, replExecutor])("an executor refuses a function that needs approval", (executor) => {
  expect(() => executor({ functions: [desk().refund] })).toThrow(
    '"refund" needs approval, and an executor has nobody to ask',
  );
  expect(() => executor({ functions: [scripted("helper", [])] })).toThrow("takes only functions");
});
