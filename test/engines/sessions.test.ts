import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { folderWith, sandboxWith } from "./harness.js";

const [a, b] = [{ sessionId: "a" }, { sessionId: "b" }];

describe("a REPL session", () => {
  test("keeps classes, generators and open files, through exceptions and other sessions' calls", async () => {
    const python = sandboxWith({ mode: "repl" });
    await python.failure("import tempfile\ng = (n for n in range(99))\nf = tempfile.TemporaryFile('w+')\n1 / 0", a);
    for (let turn = 0; turn < 10; turn++) {
      await python.value("f.write(str(next(g))); f.flush()", a);
      await python.value("other = open('other', 'w'); big = bytearray(b'x') * 20_000_000", b);
    }
    expect(await python.value("f.seek(0)\nf.read()", a)).toBe("0123456789");
    expect(await python.value("big.count(b'x')", b)).toBe(20_000_000);
  });

  test("runs calls that arrive together in order", async () => {
    const python = sandboxWith({ mode: "repl" });
    const results = await Promise.all(["n = 1", "n *= 5", "n += 2", "n"].map((code) => python.value(code)));
    expect(results.at(-1)).toBe(7);
  });

  test("binds input for one call, and leaves a variable of that name that the code set", async () => {
    const python = sandboxWith({ mode: "repl" });
    expect((await python.run("input", { input: [1] })).output).toEqual([1]);
    expect(await python.value("seen, input = input, 'mine'\nseen")).toBeNull();
    expect(await python.value("input")).toBe("mine");
    expect((await python.run("input", { input: 2 })).output).toBe(2);
  });

  test("gives an unfinished line to the call that printed it", async () => {
    const python = sandboxWith({ mode: "repl" });
    expect((await python.run("print('a', end='')")).stdout).toBe("a");
    expect((await python.run("print(1); print(2)")).stdout).toBe("1\n2\n");
  });

  test("runs an endless generator lazily within a small memory limit", async () => {
    const small = sandboxWith({ mode: "repl", limits: { memoryBytes: 24 * 2 ** 20 } });
    expect(await small.value("from itertools import *\nlist(islice((n for n in count(1)), 3))")).toEqual([1, 2, 3]);
  });

  test("keeps a seed that the user set, until it is reset", async () => {
    const python = sandboxWith({ mode: "repl" });
    await python.value("import random\nrandom.seed(1)");
    expect(await python.value("random.random()")).toBe(0.13436424411240122);
    expect((await python.run("random", { reset: true })).stderr).toContain("NameError");
  });

  test("is told when the session limit has cost it its variables", async () => {
    const python = sandboxWith({ mode: "repl", limits: { sessions: 0 } });
    await python.value("x = 1", a);
    expect(await python.value("x", a)).toBe(1);
    await python.value("x = 2", b);
    expect((await python.run("x", {}, a)).stderr).toMatch(/NameError.*variables were lost/s);
    expect((await python.run("1", {}, a)).stderr).toBe("");
  });
});

describe.each(["one-shot", "repl"] as const)("nothing passes between %s sessions", (mode) => {
  const python = sandboxWith({ mode });

  test("not patched modules, /tmp or the working directory", async () => {
    await python.value("import json, os\njson.dumps = None\nos.mkdir('d'); os.chdir('d'); f = open('f', 'w')", a);
    const code = "import json, os\n[json.dumps(1), os.getcwd(), os.listdir()]";
    expect(await python.value(code, b)).toEqual(["1", "/tmp", []]);
  });

  test("not random state", async () => {
    const code = `import random, secrets, sqlite3, tempfile
[random.random(), secrets.token_hex(), tempfile.mktemp(), open("/dev/urandom", "rb").read(9).hex(),
 *sqlite3.connect("").execute("select random()").fetchone()]`;
    const draws = [await python.value(code, { sessionId: "c" }), await python.value(code, { sessionId: "d" })].flat();
    expect(new Set(draws).size).toBe(10);
  });
});

describe("a call that is stopped", () => {
  const python = sandboxWith({ mode: "repl", limits: { timeoutMs: 700, memoryBytes: 24 * 2 ** 20 } });

  test.each([
    ["while True:\n  try:\n    while True: pass\n  except BaseException: pass", "timeout", "timed out"],
    ["sum(range(10**12))", "timeout", "timed out"],
    ["import time; time.sleep(600)", "timeout", "timed out"],
    ["import asyncio; await asyncio.sleep(600)", "timeout", "timed out"],
    ["hoard = []\nwhile True: hoard.append(bytes(1) * 100_000)", "failed", "memory limit of 24 MiB"],
    ["import os; os._exit(0)", "failed", "crashed"],
    ["import os; os.abort()", "failed", "crashed"],
  ])("by %j is rolled back, and keeps what it printed", async (code, status, notice) => {
    await python.value("x = 'before'\nopen('f', 'w').write(x)");
    const result = await python.run(`x = 'after'\nopen('f', 'w').write(x)\nprint('began', end='')\n${code}`);
    expect(result).toMatchObject({ status, stdout: "began", stderr: expect.stringContaining(notice) });
    expect(result.stderr).toMatch(/rolled back.*still stand/);
    expect(await python.value("[x, open('f').read()]")).toEqual(["before", "before"]);
  });

  test("by a timeout does none of what came after", async () => {
    const from = folderWith();
    const mounts = { "/out": { from, access: "read-write", shared: true } } as const;
    const hasty = sandboxWith({ mode: "repl", mounts, limits: { timeoutMs: 300 } });
    expect((await hasty.run("import time\ntime.sleep(1)\nopen('/out/late', 'w')")).status).toBe("timeout");
    await setTimeout(1000);
    expect(existsSync(join(from, "late"))).toBe(false);
  });

  test("by a timeout leaves a large session whole", async () => {
    const large = sandboxWith({ mode: "repl" });
    await large.value("big = bytearray(b'x') * 80_000_000");
    expect((await large.run("while True: pass", { timeout_secs: 1 })).status).toBe("timeout");
    expect(await large.value("big.count(b'x')")).toBe(80_000_000);
  });

  test("by endless recursion through C leaves the earlier variables", async () => {
    const roomy = sandboxWith({ mode: "repl" });
    await roomy.value("import functools, sys\nx = 1\nsys.setrecursionlimit(10**8)");
    await roomy.failure("def f(): functools.partial(f)()\nf()");
    expect(await roomy.value("x")).toBe(1);
  });

  test("by crashes, many times over, leaves the engine whole", async () => {
    for (let crash = 0; crash < 100; crash++) await python.failure("import os; os._exit(1)");
    expect(await python.value("1 + 1")).toBe(2);
  });

  test("by its signal rejects, and meanwhile stalls no other session", async () => {
    const from = folderWith();
    const busy = sandboxWith({ mode: "repl", mounts: { "/out": { from, access: "read-write", shared: true } } });
    const cancel = new AbortController();
    const spinning = busy.run("open('/out/began', 'w')\nwhile True: pass", {}, { ...a, signal: cancel.signal });
    await vi.waitUntil(() => existsSync(join(from, "began")), 30_000);
    expect(await busy.value("1", b)).toBe(1);
    cancel.abort(new Error("enough"));
    await expect(spinning).rejects.toThrow("enough");
  });

  test("by close() fails, and the tool can be used again", async () => {
    const closing = sandboxWith();
    const spinning = closing.run("while True: pass");
    await closing.tool.close();
    expect((await spinning).stderr).toContain("closed");
    expect(await closing.value("1")).toBe(1);
  });
});
