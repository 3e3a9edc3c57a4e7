// A worker reads and writes ahead of its requests. Nothing that the code or the host can see may show it.

import { readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { NO_BYTES } from "../../runtime/sandbox/engines/frame.js";
import { DiskQuota } from "../../runtime/sandbox/files/disk-quota.js";
import { ERRNO, errnoError } from "../../runtime/sandbox/files/errno.js";
import { FileService } from "../../runtime/sandbox/files/file-service.js";
import { FileSystem, INITIAL_FILES } from "../../runtime/sandbox/files/file-system.js";
import { AHEAD, AT_CURSOR, AT_CWD, OPEN, type OpenReply } from "../../runtime/sandbox/files/requests.js";
import { serveFile } from "../../runtime/sandbox/files/serve.js";
import { desk } from "../code-mode/desk.js";
import { folderWith, sandboxWith } from "../sandbox/harness.js";
import { tool } from "../support/agents.js";

const DISK_BYTES = 60_000;
const outside = folderWith({ "secret.txt": "secret" });
const mounted = (from: string) => ({ "/m": { from, access: "read-write", shared: true } }) as const;

function fileSystemOn(root: string): FileSystem {
  const folders = new Map([["/m", { root, quota: new DiskQuota(DISK_BYTES, []) }]]);
  return new FileSystem({ folders, clock: false, tmpBytes: 0 }, INITIAL_FILES);
}

function numbered(count: number, text: (index: number) => string): Record<string, string> {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`${1000 + index}.txt`, text(index)]));
}

describe("random file operations", () => {
  type Step = readonly [operation: string, ...args: (string | number)[]];

  const SIZES = { a: 0, b: 1, c: 700, d: 9000, e: AHEAD.fileBytes, f: AHEAD.fileBytes + 1, g: 1_900_000, h: 30 };
  const NAMES = [...Object.keys(SIZES), "inside", "leaving", "new"].map((name) => `${name}.txt`);
  const textOf = (size: number, from: number): string =>
    Array.from({ length: Math.ceil(size / 7) }, (_, index) => `${from + index}`.padStart(7))
      .join("")
      .slice(0, size);
  const FILES = Object.fromEntries(
    ["", "sub/"].flatMap((folder, level) =>
      Object.entries(SIZES).map(([name, size]) => [`${folder}${name}.txt`, textOf(size, size + level)]),
    ),
  );

  function tree(): string {
    const root = folderWith(FILES);
    symlinkSync(join(root, "sub/c.txt"), join(root, "inside.txt"));
    symlinkSync(join(outside, "secret.txt"), join(root, "leaving.txt"));
    return root;
  }

  function contentsOf(root: string) {
    const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = files.map(({ parentPath, name }) => join(parentPath, name));
    return Object.fromEntries(paths.map((path) => [path.slice(root.length), crc32(readFileSync(path))]));
  }

  /** What a host function does: it looks at every file, and then changes one, in place or by replacing it. */
  function change(root: string, name: string, size: number): number {
    const seen = crc32(JSON.stringify(contentsOf(root)));
    writeFileSync(join(root, "sub", size % 2 ? name : "next"), textOf(size, 5));
    if (size % 2 === 0) renameSync(join(root, "sub/next"), join(root, "sub", name));
    return seen;
  }

  const step = (operation: string, ...args: fc.Arbitrary<string | number>[]) =>
    fc.tuple(fc.constant(operation), ...args) as fc.Arbitrary<Step>;
  const folder = fc.constantFrom("/m/", "/m/sub/", "/m/sub/../");
  const path = fc.tuple(folder, fc.constantFrom(...NAMES, "sub", "b.txt/")).map((parts) => parts.join(""));
  /** Zero stands for the descriptor that was opened last. */
  const fd = fc.constantFrom(0, 0, 0, 0, 3, 4, 5);
  const size = fc.constantFrom(1, 2, 9, 100, 1500, 4096, 8192);
  const length = fc.oneof(size, fc.constantFrom(70_000, 200_000, 700_000));
  const { readOnly, readWrite, writeOnly, create, append, truncate, exclusive, noFollow, directory } = OPEN;
  const toWrite = fc.constantFrom(readWrite, writeOnly | create | append, readWrite | create | truncate);
  const flags = fc.oneof(toWrite, fc.constantFrom(readOnly, readOnly, noFollow, directory, create | exclusive));
  const any = fc.oneof(
    step("open", path, flags),
    step("close", fd),
    step("dup", fd),
    step("read", fd, length),
    step("pread", fd, length, size),
    step("write", fd, size),
    step("seek", fd, fc.integer({ min: -20, max: 5000 }), fc.nat(2)),
    step("truncate", fd, size),
    step("fstat", fd),
    step("stat", path),
    step("lstat", path),
    step("list", folder),
    step("remove", path),
    step("rename", path, path),
    step("host", fc.constantFrom(...NAMES), size),
  );
  const sweep = fc.tuple(folder, length, fc.constantFrom(...NAMES)).map(([start, count, leftOpen]): Step[] => [
    ["list", start],
    ...NAMES.flatMap((name): Step[] => [
      ["stat", start + name],
      ["open", start + name, readOnly],
      ["fstat", 0],
      ["read", 0, count],
      ["read", 0, count],
      [name === leftOpen ? "fstat" : "close", 0],
    ]),
    ["lstat", `${start}sub`],
  ]);
  const run = fc
    .oneof(
      fc.tuple(step("open", path, toWrite), step("write", fc.constant(0), size)),
      fc.tuple(step("open", path, fc.constant(readOnly)), step("read", fc.constant(0), length)),
    )
    .map(([open, again]): Step[] => [open, ...Array(20).fill(again), ["close", 0]]);
  /** The patterns that the worker runs ahead of, each broken into by other steps. */
  const passage = fc
    .tuple(fc.oneof(sweep, run), fc.array(fc.tuple(fc.nat(70), any), { maxLength: 6 }))
    .map(([steps, breaks]) => breaks.reduce((all, [at, other]) => all.toSpliced(at % all.length, 0, other), steps));

  const IN_PYTHON = `import os, zlib
described = lambda status: [status.st_mode >> 12, status.st_size if status.st_mode >> 12 == 8 else 0]
summed = lambda data: [len(data), zlib.crc32(data)]
operations = dict(
    open=os.open, close=lambda fd: os.close(fd) or 0, dup=os.dup, seek=os.lseek, list=os.listdir,
    read=lambda *args: summed(os.read(*args)), pread=lambda *args: summed(os.pread(*args)),
    write=lambda fd, size: os.write(fd, bytes([len(results) % 256]) * size),
    truncate=lambda *args: os.ftruncate(*args) or 0, fstat=lambda fd: described(os.fstat(fd)),
    stat=lambda path: described(os.stat(path)), lstat=lambda path: described(os.lstat(path)),
    remove=lambda path: os.remove(path) or 0, rename=lambda *paths: os.rename(*paths) or 0,
    host=lambda name, size: change(name=name, size=size))
results, last = [], 3
for operation, first, *rest in input:
    try:
        results.append(operations[operation](first or last, *rest))
        if operation == "open": last = results[-1]
    except OSError as error:
        results.append(-error.errno)
results`;

  /** The same steps with one request for each, and nothing ahead. */
  function runPlainly(root: string, steps: readonly Step[]): unknown[] {
    const files = fileSystemOn(root);
    const results: unknown[] = [];
    const ask = (operation: string, args: unknown[], sent = NO_BYTES): unknown => {
      const { message, bytes } = serveFile(files, operation, args, sent);
      if (message === -ERRNO.EAGAIN) return ask(operation, args, sent);
      if (typeof message === "number" && message < 0) return message;
      if (operation === "read") return [bytes.length, crc32(bytes)];
      if (operation !== "status") return message;
      const { mode, size } = message as { mode: number; size: number };
      return [mode >> 12, mode >> 12 === 8 ? size : 0];
    };
    const operations = {
      open: (path, flags) => ask("open", [AT_CWD, path, flags]),
      close: (fd) => ask("close", [fd]),
      dup: (fd) => ask("duplicate", [fd, 0, false]),
      seek: (...args) => ask("seek", args),
      read: (fd, count) => ask("read", [fd, count, AT_CURSOR]),
      pread: (...args) => ask("read", args),
      write: (fd, count) => ask("write", [fd, AT_CURSOR], Buffer.alloc(count, results.length % 256)),
      truncate: (...args) => ask("truncate", args),
      fstat: (fd) => ask("status", [fd, "", true]),
      stat: (path) => ask("status", [AT_CWD, path, true]),
      lstat: (path) => ask("status", [AT_CWD, path, false]),
      remove: (path) => ask("remove", [AT_CWD, path, false]),
      rename: (path, to) => ask("rename", [AT_CWD, path, AT_CWD, to]),
      host: (name, count) => change(root, name, count),
      list(path) {
        const fd = ask("open", [AT_CWD, path, directory]) as number;
        if (fd < 0) return fd;
        const entries = files.list(fd, 100);
        files.close(fd);
        return entries.map(([name]) => name);
      },
    };
    let last = 3;
    for (const [operation, first, ...rest] of steps) {
      const result = operations[operation](first || last, ...rest);
      if (operation === "open" && result >= 0) last = result;
      results.push(result);
    }
    files.finish();
    return results;
  }

  test.each(Array.from({ length: 12 }, (_, index) => index + 1))(
    "give the results and leave the files that they would with one request each: seed %i",
    async (seed) => {
      // Its folder must stay where the host function looks for it.
      const steps = fc
        .sample(passage, { seed, numRuns: 30 })
        .flat()
        .filter(([operation, from]) => operation !== "rename" || !String(from).endsWith("sub"));
      const [root, twin] = [tree(), tree()];
      const functions = [tool("change", ({ name, size }) => change(root, name, size))];
      const python = sandboxWith({ mounts: mounted(root), functions, limits: { diskBytes: DISK_BYTES } });
      const { output, stderr } = await python.run(IN_PYTHON, { input: steps as never });
      expect(stderr).toBe("");
      const beside = (results: unknown) => steps.map((one, index) => JSON.stringify([one, results?.[index]]));
      expect(beside(output)).toEqual(beside(runPlainly(twin, steps)));
      expect(contentsOf(root)).toEqual(contentsOf(twin));
    },
  );
});

describe("what a worker is shown", () => {
  function sweeping(root: string) {
    // A slow machine would otherwise cut a guess short.
    const clock = vi.spyOn(performance, "now").mockReturnValue(0);
    const service = new FileService(fileSystemOn(root));
    onTestFinished(() => {
      clock.mockRestore();
      service.close();
    });
    const open = (path: string, flags = 0) => {
      const { message, bytes } = service.answer("openAhead", [AT_CWD, path, flags, 10 ** 6], NO_BYTES);
      return { paths: (message as OpenReply).previews.map((preview) => preview.path), bytes };
    };
    open("/m", OPEN.directory);
    return { service, open };
  }

  test("is bounded in files and in bytes, whatever it claims to have used", () => {
    expect(sweeping(folderWith(numbered(200, () => "x"))).open("/m/1000.txt").paths).toHaveLength(1 + AHEAD.files);
    const { bytes } = sweeping(folderWith(numbered(9, () => "x".repeat(AHEAD.fileBytes)))).open("/m/1000.txt");
    expect(bytes).toHaveLength(AHEAD.totalBytes);
  });

  test("leaves out a listed file that has become a link", () => {
    const root = folderWith(numbered(3, String));
    const { open } = sweeping(root);
    symlinkSync(join(outside, "secret.txt"), join(root, "link"));
    renameSync(join(root, "link"), join(root, "1001.txt"));
    const { paths, bytes } = open("/m/1000.txt");
    expect([paths, String(bytes)]).toEqual([["/m/1000.txt", "/m/1002.txt"], "02"]);
  });

  test("can be kept only for reading, and only until the next request", () => {
    const { service, open } = sweeping(folderWith(numbered(3, String)));
    open("/m/1000.txt");
    expect(() => service.keep([1, OPEN.readWrite, 0])).toThrow("not shown");
    expect(() => service.keep([3, OPEN.readOnly, 0])).toThrow("not shown");
    service.answer("workingFolder", [], NO_BYTES);
    expect(() => service.keep([1, OPEN.readOnly, 0])).toThrow("not shown");
  });

  test("goes stale, so code that spins sees what another program adds", async () => {
    const root = folderWith({ log: "" });
    const soon = tool("soon", () => void setTimeout(() => writeFileSync(join(root, "log"), "done"), 100));
    const code = "soon()\nlog = open('/m/log')\nwhile not (text := log.read()): pass\ntext";
    expect(await sandboxWith({ mounts: mounted(root), functions: [soon] }).value(code)).toBe("done");
  });
});

describe("a write that the code did not wait for", () => {
  const START = "import os\nfd = os.open('/m/log', os.O_WRONLY | os.O_CREAT)\nos.write(fd, b'a')\n";

  function onFailingDisk() {
    const { write } = FileSystem.prototype;
    const disk = vi.spyOn(FileSystem.prototype, "write").mockImplementation(function (this: FileSystem, ...args) {
      if (Buffer.from(args[2]).includes("!")) throw errnoError("EIO");
      return write.apply(this, args);
    });
    onTestFinished(() => disk.mockRestore());
    const [root, told] = [folderWith(), vi.fn()];
    return { root, told, python: sandboxWith({ mounts: mounted(root), functions: [tool("tell", told)] }) };
  }

  test.each(["os.close(fd)", "os.fsync(fd)", "os.write(fd, bytes(5000))"])("gives its error to %s", async (next) => {
    const { root, python } = onFailingDisk();
    expect(await python.failure(`${START}os.write(fd, b'!'); os.write(fd, b'c')\n${next}`)).toMatch(/^OSError.*I\/O/);
    expect(readFileSync(join(root, "log"), "utf8")).toBe("a");
  });

  test.each(["os.rename('/m/log', '/m/done')", "tell()", "1"])("that failed ends the call before %s", async (next) => {
    const { root, told, python } = onFailingDisk();
    const { status, stderr } = await python.run(`${START}os.write(fd, b'!')\n${next}`);
    expect([status, stderr]).toEqual(["failed", expect.stringContaining("a write to a mounted file failed with EIO")]);
    expect([readdirSync(root), told.mock.calls]).toEqual([["log"], []]);
  });

  test("is in the file after a timeout", async () => {
    const root = folderWith();
    const python = sandboxWith({ mounts: mounted(root), limits: { timeoutMs: 2000 } });
    expect((await python.run(`${START}os.write(fd, b'b')\nwhile True: pass`)).status).not.toBe("success");
    expect(readFileSync(join(root, "log"), "utf8")).toBe("ab");
  });

  test("must fit in the block that the last one began", () => {
    const files = fileSystemOn(folderWith());
    onTestFinished(() => void files.finish());
    const service = new FileService(files);
    expect(() => service.writeInRoom(Buffer.from("a"))).toThrow("no room");
    const fd = files.open(AT_CWD, "/m/log", OPEN.writeOnly | OPEN.create);
    expect(service.answer("writeAhead", [fd], Buffer.alloc(96)).message).toEqual({ written: 96, room: 4000 });
    service.writeInRoom(Buffer.alloc(4000));
    expect(() => service.writeInRoom(Buffer.from("a"))).toThrow("no room");
    service.settle();
  });
});

test("a call that pauses amid its reads and writes replays them exactly", async () => {
  const texts = numbered(150, (index) => `<${index}>`.repeat(3));
  const [data, out] = [folderWith(texts), folderWith()];
  const shop = desk({ mounts: { "/data": { from: data }, ...mounted(out) } });
  const code = `import os
texts = []
with open("/m/log", "w") as log:
    for index, name in enumerate(sorted(os.listdir("/data"))):
        with open(f"/data/{name}", "rb", 0) as file:
            start = file.read(2)
            if index % 60 == 50: refund(200)
            texts.append((start + file.read()).decode())
    for index, text in enumerate(texts):
        print(text, file=log, flush=True)
        if index == 70: refund(300)
texts`;
  await shop.answerAll(shop.code(code));
  expect(await shop.last()).toMatchObject({ status: "success", output: Object.values(texts) });
  expect(shop.paid).toEqual([200, 200, 300]);
  expect(readFileSync(join(out, "log"), "utf8")).toBe(`${Object.values(texts).join("\n")}\n`);
});
