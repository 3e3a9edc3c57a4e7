import { randomInt } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { functionTool } from "adk-gen";
import { describe, expect, test, vi } from "vitest";
import { folderWith } from "../sandbox/harness.js";
import { analyst } from "../support/analyst.js";
import { NATIVE, nativeWith, processesWith } from "./native-sandbox.js";

const forks = (count: number, child: string) =>
  `import os, time\nfor _ in range(${count}):\n  if os.fork() == 0:\n    ${child}; time.sleep(9); os._exit(0)\ntime.sleep(9)`;

describe("a call that oversteps is rolled back, alone", () => {
  const repl = nativeWith({ mode: "repl", limits: { memoryBytes: 2 ** 27 } });
  const neighbour = { sessionId: "neighbour" };

  test.each([
    ["2,000 forks", forks(2000, "pass"), /more than 512 processes|memory limit/],
    [
      "2,000 threads",
      "import threading, time\nfor _ in range(2000): threading.Thread(target=time.sleep, args=[9]).start()",
      /more than 512|can't start new thread/,
    ],
    ["1 GB in one process", "hog = b'x' * 2**30", /exceeded the memory limit of 128 MiB/],
    ["1 GB in 20 processes", forks(20, "hog = b'x' * 50_000_000"), /exceeded the memory limit/],
    [
      "1 GB of shared memory",
      "import mmap\nm = mmap.mmap(-1, 2**30)\nfor at in range(0, 2**30, 4096): m[at] = 1",
      /Bus error/,
    ],
    [
      "the buffers of 1,000 sockets",
      "import socket, time\nheld = [socket.socketpair() for _ in range(500)]\ntime.sleep(9)",
      /exceeded the memory limit/,
    ],
    ["a segmentation fault", "import ctypes; ctypes.string_at(0)", /Segmentation fault/],
    ["killing its own group", "import os; os.killpg(0, 9)", /Killed/],
    [
      "nonsense on every descriptor",
      "import os, time\nfor fd in range(3, 30):\n  try: os.write(fd, b'\\xff' * 99)\n  except OSError: pass\ntime.sleep(9)",
      /out of turn/,
    ],
  ])("%s", async (_, code, reason) => {
    await repl.value("x = 1; f = open('kept', 'w+'); f.write('old'); f.flush()");
    await repl.value("y = 5", neighbour);
    const stopped = repl.failure(`x = 2; f.write('new'); f.flush(); open('added', 'w')\n${code}`);
    expect(await repl.value("y", neighbour)).toBe(5);
    expect(await stopped).toMatch(reason);
    expect(await repl.value("import os\n[x, os.listdir(), open('kept').read(), f.tell()]")).toEqual([
      1,
      ["kept"],
      "old",
      3,
    ]);
  });
});

test("pages that forks share count once", async () => {
  const code =
    "import multiprocessing\ndata = b'x' * 100_000_000\nwith multiprocessing.Pool(6) as pool: out = pool.map(__import__('time').sleep, [0.1] * 6)\nlen(out)";
  expect(await nativeWith().value(code)).toBe(6);
});

test.each(["/tmp", "/dev/shm"])("%s holds no more than the memory limit", async (folder) => {
  const code = `with open('${folder}/f', 'wb') as f:\n  for _ in range(1000): f.write(bytes(2**20))`;
  expect(await nativeWith({ limits: { memoryBytes: 2 ** 25 } }).failure(code)).toMatch(/No space left/);
});

describe.each([false, true])("the disk limit, with shared: %s", (shared) => {
  const limited = () =>
    nativeWith({
      mounts: { "/out": { from: folderWith(), access: "read-write", shared } },
      limits: { diskBytes: 2 ** 22 },
    });

  test("ends a call that fills many files, and lets none grow until some are deleted", async () => {
    const sandbox = limited();
    const fill = "for n in range(1000): open(f'/out/{n}', 'wb').write(bytes(2**20))";
    expect(await sandbox.failure(fill)).toMatch(/exceeded the disk limit of 4 MiB/);
    expect(await sandbox.failure("open('/out/0', 'ab', 0).write(b'x')")).toMatch(/File too large/);
    await sandbox.value("import os\nfor name in os.listdir('/out'): os.remove(f'/out/{name}')");
    expect(await sandbox.value("open('/out/g', 'w').write('x')")).toBe(1);
  });

  test("counts files that are deleted but open", async () => {
    const code =
      "import tempfile\nheld = [tempfile.TemporaryFile(dir='/out') for _ in range(20)]\nfor f in held: f.write(bytes(2**20))";
    expect(await limited().failure(code)).toMatch(/exceeded the disk limit/);
  });
});

test.each(["/out", "/artifacts"])("what several calls write to a shared mount at %s counts together", async (path) => {
  const mounts = { [path]: { from: folderWith(), access: "read-write", shared: true } };
  const sandbox = nativeWith({ mounts, limits: { diskBytes: 2 ** 22 } });
  const write = (name) => `for n in range(3): open(f'${path}/${name}{n}', 'wb').write(bytes(2**20))`;
  await sandbox.value(write("a"));
  expect(await sandbox.failure(write("b"))).toMatch(/disk limit|File too large/);
});

describe("nothing outlives its call", () => {
  test.each([
    ["success", ""],
    ["timeout", "while True: pass"],
  ])("a detached process, after a %s", async (status, rest) => {
    const seconds = `30.${randomInt(1e9)}`;
    const seen = functionTool({
      name: "seen",
      parameters: { type: "object" },
      execute: () => processesWith(seconds).length,
    });
    const repl = nativeWith({ mode: "repl", functions: [seen], limits: { timeoutMs: 1000 } });
    const code = `import subprocess\nsubprocess.Popen(['sleep', '${seconds}'], start_new_session=True)\nwhile not seen(): pass\nprint('seen')\n${rest}`;
    expect(await repl.run(code)).toMatchObject({ status, stdout: "seen\n" });
    expect(processesWith(seconds)).toEqual([]);
  });

  test("a REPL's thread is frozen between calls, and goes on in the next", async () => {
    const from = folderWith();
    const repl = nativeWith({ mode: "repl", mounts: { "/out": { from, access: "read-write", shared: true } } });
    await repl.value(`
import threading, time
log = open('/out/log', 'ab', 0)
def work():
    for _ in range(300): log.write(b'x'); time.sleep(0.001)
thread = threading.Thread(target=work); thread.start()`);
    const written = readFileSync(join(from, "log")).length;
    await setTimeout(100);
    expect(readFileSync(join(from, "log")).length).toBe(written);
    expect(await repl.value("thread.join(); log.tell()")).toBe(300);
  });
});

test("threads, pools and subprocesses work, and threads can call host functions", async () => {
  const parameters = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] } as const;
  const functions = [functionTool({ name: "double", parameters, execute: ({ n }) => 2 * Number(n) })];
  const code = `
import asyncio, subprocess, sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
def square(n): return n * n
with ThreadPoolExecutor(4) as threads, ProcessPoolExecutor(2) as processes:
    mapped = [list(processes.map(square, range(4))), list(threads.map(double, range(4)))]
[*mapped, subprocess.check_output([sys.executable, '-c', 'print(7)'], text=True), await asyncio.to_thread(abs, -1)]`;
  expect(await nativeWith({ functions }).value(code)).toEqual([[0, 1, 4, 9], [0, 2, 4, 6], "7\n", 1]);
});

test("one user's many waiting calls do not hold up another's", async () => {
  const places = Math.max(16, 4 * availableParallelism());
  const gate = new EventEmitter();
  let opened: Promise<null> | undefined;
  let waiting = 0;
  const execute = () => {
    waiting++;
    opened ??= once(gate, "open").then(() => null);
    return opened;
  };
  const sandbox = nativeWith({ functions: [functionTool({ name: "wait", parameters: { type: "object" }, execute })] });
  const calls = Array.from({ length: places + 4 }, () => sandbox.value("wait()", { userId: "greedy" }));
  await vi.waitFor(() => expect(waiting).toBe(places), 20_000);
  expect([await sandbox.value("1", { userId: "modest" }), waiting]).toEqual([1, places]);
  gate.emit("open");
  expect(await Promise.all(calls)).toHaveLength(places + 4);
});

test("a session that is past its disk limit saves no empty artifact", async () => {
  const fill = "for n in range(3): open(f'/out/{n}', 'w').write('x' * 50_000)";
  const mounts = { "/out": { from: folderWith(), access: "read-write" } } as const;
  const runner = analyst([fill, "open('/artifacts/a', 'w').write('x')"], {
    ...NATIVE,
    mounts,
    limits: { diskBytes: 2 ** 16 },
  });
  await runner.turn();
  expect(await runner.turn()).toMatchObject([
    { status: "failed", files: [], stderr: expect.stringContaining("disk limit") },
  ]);
});

test("a rollback says that it has ended the session's threads, if it had any", async () => {
  const repl = nativeWith({ mode: "repl" });
  await repl.value("x = 1");
  expect((await repl.run("import os; os.abort()")).stderr).toMatch(/^The interpreter crashed/);
  await repl.value(
    "import concurrent.futures as futures; pool = futures.ThreadPoolExecutor(); pool.submit(int).result()",
  );
  expect((await repl.run("import os; os.abort()")).stderr).toContain("threads have ended");
  expect(await repl.run("x")).toMatchObject({ output: 1, stderr: "" });
});
