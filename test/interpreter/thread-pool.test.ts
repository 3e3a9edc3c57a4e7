import { expect, test } from "vitest";
import { sandboxWith } from "../sandbox/harness.js";

const { value, failure } = sandboxWith();
const POOL = "import asyncio, decimal\nfrom concurrent.futures import *\npool = ThreadPoolExecutor(2)\n";

test.each([
  ["submit", "pool.submit(int, '11', base=2).result()", 3],
  ["map", "with pool: r = list(pool.map(pow, [2, 3], [3, 2], buffersize=1))\nr", [8, 9]],
  ["as_completed", "sorted(f.result() for f in as_completed(pool.submit(abs, n) for n in (-2, 1)))", [1, 2]],
  ["wait", "[len(part) for part in wait([pool.submit(abs, 1), pool.submit(abs, '')], None, FIRST_EXCEPTION)]", [2, 0]],
  ["an exception", "type(pool.submit(exit, 1).exception()).__name__", "SystemExit"],
  ["a callback", "r = []\npool.submit(abs, -1).add_done_callback(lambda f: r.append(f.result()))\nr", [1]],
  ["work that submits work", "def f(n): return n and pool.submit(f, n - 1).result() + 1\nf(5)", 5],
  [
    "an initializer, once and first",
    "r = []\nlist(ThreadPoolExecutor(initializer=r.append, initargs=[0]).map(r.append, [1, 2]))\nr",
    [0, 1, 2],
  ],
  [
    "context variables of its own",
    `pool = ThreadPoolExecutor(initializer=lambda: decimal.setcontext(decimal.Context(prec=3)))
[pool.submit(decimal.getcontext).result().prec, decimal.getcontext().prec]`,
    [3, 28],
  ],
  ["asyncio.to_thread", "asyncio.run(asyncio.to_thread(int, '11', base=2))", 3],
  [
    "run_in_executor",
    "r = []\nawait asyncio.get_running_loop().run_in_executor(ThreadPoolExecutor(1, '', r.append, [0]), r.append, 1)\nr",
    [0, 1],
  ],
  ["an event loop of its own", "await asyncio.to_thread(asyncio.run, asyncio.sleep(0, 7))", 7],
])("a thread pool runs in line, with %s", async (_name, code, expected) => {
  expect(await value(POOL + code)).toEqual(expected);
});

test.each([
  ["list(pool.map(int, ['1', 'x']))", /^ValueError: invalid literal/],
  ["await asyncio.to_thread(int, 'x')", /^ValueError: invalid literal/],
  ["pool.shutdown()\npool.submit(abs, 1)", /^RuntimeError: cannot schedule new futures after shutdown/],
  ["ThreadPoolExecutor(initializer=lambda: 1 / 0).submit(abs, 1).result()", /BrokenThreadPool: A thread initializer/],
  ["import threading\nthreading.Thread().start()", /^RuntimeError: can't start new thread/],
])("%j raises", async (code, error) => {
  expect(await failure(POOL + code)).toMatch(error);
});
