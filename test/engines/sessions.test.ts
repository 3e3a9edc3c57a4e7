import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { either, folderWith, SPIN, sandboxWith, sleep } from "./harness.js";

const [a, b] = [{ sessionId: "a" }, { sessionId: "b" }];
const COUNT_BIG = either("big.count(b'x')", "big === 'x'.repeat(big.length) && big.length");
/** This JavaScript breaks the sandbox's own, which then cannot answer. */
const CRASH = "String.prototype.toWellFormed = null";
const UNKNOWN_NAME = either("NameError", "ReferenceError");

describe("a REPL session", () => {
  test("keeps classes, generators and open files, through exceptions and other sessions' calls", async () => {
    const python = sandboxWith({ mode: "repl" });
    await python.failure(
      either(
        "import tempfile\ng = (n for n in range(99))\nf = tempfile.TemporaryFile('w+')\n1 / 0",
        "const g = (function* () { for (let n = 0; ; ) yield n++ })(), f = fs.openSync('f', 'w+')\nfs.rmSync('f')\nmissing",
      ),
      a,
    );
    for (let turn = 0; turn < 10; turn++) {
      await python.value(either("f.write(str(next(g))); f.flush()", "fs.writeSync(f, String(g.next().value))"), a);
      await python.value(
        either(
          "other = open('other', 'w'); big = bytearray(b'x') * 20_000_000",
          "const other = fs.openSync('other', 'w'), big = 'x'.repeat(20_000_000)",
        ),
        b,
      );
    }
    expect(
      await python.value(
        either(
          "f.seek(0)\nf.read()",
          "const all = new Uint8Array(99)\nnew TextDecoder().decode(all.subarray(0, fs.readSync(f, all, 0, 99, 0)))",
        ),
        a,
      ),
    ).toBe("0123456789");
    expect(await python.value(COUNT_BIG, b)).toBe(20_000_000);
  });

  test("runs calls that arrive together in order", async () => {
    const python = sandboxWith({ mode: "repl" });
    const results = await Promise.all(["n = 1", "n *= 5", "n += 2", "n"].map((code) => python.value(code)));
    expect(results.at(-1)).toBe(7);
  });

  test("binds input for one call, and leaves a variable of that name that the code set", async () => {
    const python = sandboxWith({ mode: "repl" });
    expect((await python.run("input", { input: [1] })).output).toEqual([1]);
    expect(
      await python.value(either("seen, input = input, 'mine'\nseen", "const seen = input\ninput = 'mine'\nseen")),
    ).toBeNull();
    expect(await python.value("input")).toBe("mine");
    expect((await python.run("input", { input: 2 })).output).toBe(2);
  });

  test("gives an unfinished line to the call that printed it", async () => {
    const python = sandboxWith({ mode: "repl" });
    expect((await python.run(either("print('a', end='')", "process.stdout.write('a')"))).stdout).toBe("a");
    expect((await python.run(either("print(1); print(2)", "console.log(1); console.log(2)"))).stdout).toBe("1\n2\n");
  });

  test("runs an endless generator lazily within a small memory limit", async () => {
    const small = sandboxWith({ mode: "repl", limits: { memoryBytes: 24 * 2 ** 20 } });
    expect(
      await small.value(
        either(
          "from itertools import *\nlist(islice((n for n in count(1)), 3))",
          "(function* () { for (let n = 1; ; ) yield n++ })().take(3).toArray()",
        ),
      ),
    ).toEqual([1, 2, 3]);
  });

  test("keeps a seed that the user set, until it is reset", async () => {
    const python = sandboxWith({ mode: "repl" });
    await python.value(either("import random\nrandom.seed(1)", "Math.random = () => 0.13436424411240122; random = 1"));
    expect(await python.value(either("random.random()", "Math.random()"))).toBe(0.13436424411240122);
    expect((await python.run("random", { reset: true })).stderr).toContain(UNKNOWN_NAME);
  });

  test("is told when the session limit has cost it its variables", async () => {
    const python = sandboxWith({ mode: "repl", limits: { sessions: 0 } });
    await python.value("x = 1", a);
    expect(await python.value("x", a)).toBe(1);
    await python.value("x = 2", b);
    expect((await python.run("x", {}, a)).stderr).toMatch(new RegExp(`${UNKNOWN_NAME}.*variables were lost`, "s"));
    expect((await python.run("1", {}, a)).stderr).toBe("");
  });
});

describe.each(["one-shot", "repl"] as const)("nothing passes between %s sessions", (mode) => {
  const python = sandboxWith({ mode });

  test("not patched modules, /tmp or the working directory", async () => {
    await python.value(
      either(
        "import json, os\njson.dumps = None\nos.mkdir('d'); os.chdir('d'); f = open('f', 'w')",
        "JSON.stringify = null\nfs.mkdirSync('d'); process.chdir('d'); fs.openSync('f', 'w')",
      ),
      a,
    );
    const code = either(
      "import json, os\n[json.dumps(1), os.getcwd(), os.listdir()]",
      "[JSON.stringify(1), process.cwd(), fs.readdirSync('.')]",
    );
    expect(await python.value(code, b)).toEqual(["1", "/tmp", []]);
  });

  test("not random state", async () => {
    const code = either(
      `import random, secrets, sqlite3, tempfile
[random.random(), secrets.token_hex(), tempfile.mktemp(), open("/dev/urandom", "rb").read(9).hex(),
 *sqlite3.connect("").execute("select random()").fetchone()]`,
      "[Math.random(), Math.random(), crypto.randomUUID(), fs.mkdtempSync('t'), crypto.getRandomValues(new Uint8Array(9)).toHex()]",
    );
    const draws = [await python.value(code, { sessionId: "c" }), await python.value(code, { sessionId: "d" })].flat();
    expect(new Set(draws).size).toBe(10);
  });
});

describe("a call that is stopped", () => {
  const python = sandboxWith({ mode: "repl", limits: { timeoutMs: 700, memoryBytes: 24 * 2 ** 20 } });

  test.each(
    either(
      [
        ["while True:\n  try:\n    while True: pass\n  except BaseException: pass", "timeout", "timed out"],
        ["sum(range(10**12))", "timeout", "timed out"],
        ["import time; time.sleep(600)", "timeout", "timed out"],
        ["import asyncio; await asyncio.sleep(600)", "timeout", "timed out"],
        ["hoard = []\nwhile True: hoard.append(bytes(1) * 100_000)", "failed", "memory limit of 24 MiB"],
        ["import os; os._exit(0)", "failed", "crashed"],
        ["import os; os.abort()", "failed", "crashed"],
      ],
      [
        ["for (;;) try { for (;;); } catch {}", "timeout", "timed out"],
        ["/(a+)+b/.test('a'.repeat(99))", "timeout", "timed out"],
        ["await new Promise((go) => setTimeout(go, 600_000))", "timeout", "timed out"],
        ["for (;;) await null", "timeout", "timed out"],
        ["const hoard = []\nfor (;;) hoard.push(new Uint8Array(100_000))", "failed", "memory limit of 24 MiB"],
        ["let hoard\nawait null\nfor (;;) try { hoard = { hoard } } catch {}", "failed", "memory limit of 24 MiB"],
        ["new Uint8Array(2 ** 30)", "failed", "memory limit of 24 MiB"],
        [CRASH, "failed", "crashed"],
      ],
    ),
  )("by %j is rolled back, and keeps what it printed", async (code, status, notice) => {
    await python.value(either("x = 'before'\nopen('f', 'w').write(x)", "x = 'before'\nfs.writeFileSync('f', x)"));
    const begin = either(
      "x = 'after'\nopen('f', 'w').write(x)\nprint('began', end='')",
      "x = 'after'\nfs.writeFileSync('f', x)\nprocess.stdout.write('began');",
    );
    const result = await python.run(`${begin}\n${code}`);
    expect(result).toMatchObject({ status, stdout: "began", stderr: expect.stringContaining(notice) });
    expect(result.stderr).toMatch(/rolled back.*still stand/);
    expect(await python.value(either("[x, open('f').read()]", "[x, fs.readFileSync('f', 'utf8')]"))).toEqual([
      "before",
      "before",
    ]);
  });

  test("by a timeout does none of what came after", async () => {
    const from = folderWith();
    const mounts = { "/out": { from, access: "read-write", shared: true } } as const;
    const hasty = sandboxWith({ mode: "repl", mounts, limits: { timeoutMs: 300 } });
    expect(
      (await hasty.run(`${sleep(1)}\n${either("open('/out/late', 'w')", "fs.openSync('/out/late', 'w')")}`)).status,
    ).toBe("timeout");
    await setTimeout(1000);
    expect(existsSync(join(from, "late"))).toBe(false);
  });

  test("by a timeout leaves a large session whole", async () => {
    const large = sandboxWith({ mode: "repl" });
    await large.value(either("big = bytearray(b'x') * 80_000_000", "const big = 'x'.repeat(80_000_000)"));
    expect((await large.run(SPIN, { timeout_secs: 1 })).status).toBe("timeout");
    expect(await large.value(COUNT_BIG)).toBe(80_000_000);
  });

  test("by endless recursion through C leaves the earlier variables", async () => {
    const roomy = sandboxWith({ mode: "repl" });
    await roomy.value(either("import functools, sys\nx = 1\nsys.setrecursionlimit(10**8)", "x = 1"));
    await roomy.failure(either("def f(): functools.partial(f)()\nf()", "function f() { [1].map(f) }\nf()"));
    expect(await roomy.value("x")).toBe(1);
  });

  test("by crashes, many times over, leaves the engine whole", async () => {
    for (let crash = 0; crash < 100; crash++) await python.failure(either("import os; os._exit(1)", CRASH));
    expect(await python.value("1 + 1")).toBe(2);
  });

  test("by its signal rejects, and meanwhile stalls no other session", async () => {
    const from = folderWith();
    const busy = sandboxWith({ mode: "repl", mounts: { "/out": { from, access: "read-write", shared: true } } });
    const cancel = new AbortController();
    const spinning = busy.run(
      either("open('/out/began', 'w')\nwhile True: pass", "fs.openSync('/out/began', 'w')\nfor (;;);"),
      {},
      { ...a, signal: cancel.signal },
    );
    await vi.waitUntil(() => existsSync(join(from, "began")), 30_000);
    expect(await busy.value("1", b)).toBe(1);
    cancel.abort(new Error("enough"));
    await expect(spinning).rejects.toThrow("enough");
  });

  test("by close() fails, and the tool can be used again", async () => {
    const closing = sandboxWith();
    const spinning = closing.run(SPIN);
    await closing.tool.close();
    expect((await spinning).stderr).toContain("closed");
    expect(await closing.value("1")).toBe(1);
  });
});
