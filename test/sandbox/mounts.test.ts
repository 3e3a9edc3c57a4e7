import {
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DiskQuota } from "../../runtime/sandbox/files/disk-quota.js";
import { ERRNO } from "../../runtime/sandbox/files/errno.js";
import { FileSystem, INITIAL_FILES } from "../../runtime/sandbox/files/file-system.js";
import { AT_CWD, OPEN } from "../../runtime/sandbox/files/requests.js";
import { serveFile } from "../../runtime/sandbox/files/serve.js";
import type { Mount } from "../../runtime/sandbox/grants/grants.js";
import { decodeFileName, encodeFileName } from "../../runtime/values/file-name.js";
import { ON_LINUX } from "../support/systems.js";
import { folderWith, sandboxWith } from "./harness.js";

const outside = folderWith({ "secret.txt": "secret" });
const data = folderWith({ "a.txt": "alpha", "sub/é.csv": "x" });
const out = folderWith();
symlinkSync(join(data, "a.txt"), join(data, "inside"));
for (const folder of [data, out]) {
  symlinkSync(outside, join(folder, "away"));
  symlinkSync(join(outside, "new.txt"), join(folder, "dangling"));
}
const writable = (from: string, shared = true): Mount => ({ from, access: "read-write", shared });
const python = sandboxWith({ mode: "repl", mounts: { "/data": { from: data }, "/out": writable(out) } });

test("replacing a standard stream's descriptor is refused", async () => {
  expect(await python.failure("import os\nos.dup2(2, 1)")).toMatch(/^PermissionError/);
});

test("Python can make no link", async () => {
  expect(await python.failure("import os\nos.symlink('/data/a.txt', '/out/link')")).toMatch(/^(OS|Permission)Error/);
});

describe("the edge of a mount", () => {
  test("a link that leads out cannot be read", async () => {
    expect(await python.failure("import os\nos.readlink('/data/away')")).toMatch(/^FileNotFoundError/);
  });

  test("a link within it works, and shows no host path", async () => {
    const code = "import os\n[open('/data/inside').read(), os.readlink('/data/inside'), sorted(os.listdir('/data'))]";
    expect(await python.value(code)).toEqual(["alpha", "a.txt", ["a.txt", "inside", "sub"]]);
  });
});

describe("a read-write mount", () => {
  test("keeps a session's subfolder from every mount of a folder above it", async () => {
    const from = folderWith({ "out/public.txt": "" });
    const nested = sandboxWith({ mounts: { "/out": writable(join(from, "out"), false), "/all": writable(from) } });
    await nested.value("open('/out/private', 'w').close()", { userId: "owner" });
    const name = readdirSync(join(from, "out")).find((entry) => entry !== "public.txt");
    expect(await nested.value("import os\nos.listdir('/all/out')")).toEqual(["public.txt"]);
    for (const attempt of ["open('%/private')", "os.rename('%', '/all/mine')", "os.mkdir('%0')"]) {
      expect(await nested.failure(`import os\n${attempt.replace("%", `/all/out/${name}`)}`)).toMatch(
        /^FileNotFoundError/,
      );
    }
  });

  test("stops writes at the disk limit, across calls, until room is freed", async () => {
    const small = sandboxWith({ mounts: { "/out": writable(folderWith()) }, limits: { diskBytes: 10_000 } });
    const write = (name: string): string => `import pathlib\npathlib.Path('/out/${name}').write_bytes(bytes(6000))`;
    await small.value(write("a"));
    expect(await small.failure(write("b"))).toContain("No space left");
    expect(await small.failure("import os\nos.truncate('/out/a', 10**9)")).toContain("No space left");
    expect(await small.value(`import os\nos.remove('/out/a')\n${write("b")}`)).toBe(6000);
  });

  test("without a clock, the files that Python writes do not tell the time", async () => {
    expect(await python.value("import os\nopen('/out/t', 'w').close()\nos.stat('/out/t').st_ctime")).toBe(946_684_800);
  });
});

describe("the disk limit", () => {
  const limited = (from: string, shared = false, diskBytes = 10_000) =>
    sandboxWith({ mounts: { "/out": writable(from, shared) }, limits: { diskBytes } });
  const write = (name: string) => `import pathlib\npathlib.Path('/out/${name}').write_bytes(bytes(6000))`;

  test("counts what another server writes to a session's folder, and what it deletes", async () => {
    const from = folderWith();
    const [first, second] = [limited(from), limited(from)];
    for (const server of [first, second]) await server.value("open('/out/start', 'w').close()");
    await first.value(write("a"));
    expect(await second.failure(write("b"))).toContain("No space left");
    await second.value("import os\nos.remove('/out/a')");
    expect(await first.value(write("b"))).toBe(6000);
  });

  test("counts a deleted file for as long as it is open", async () => {
    const { value, failure } = limited(folderWith());
    const hold = "import tempfile\nfile = tempfile.TemporaryFile(dir='/out', buffering=0)\nfile.write(bytes(6000))";
    expect(await failure(`${hold}\n${write("a")}`)).toContain("No space left");
    expect(await value(`${hold}\nfile.close()\n${write("a")}`)).toBe(6000);
  });

  test("counts only a session's additions to a shared folder, until the host empties it", async () => {
    const from = folderWith({ "theirs.txt": "x".repeat(50_000) });
    const { value, failure } = limited(from, true);
    await value(write("a"));
    expect(await failure(write("b"))).toContain("No space left");
    for (const name of readdirSync(from)) rmSync(join(from, name));
    expect(await value(write("b"))).toBe(6000);
  });

  test("counts a folder of many files to the byte", async () => {
    const from = folderWith();
    await limited(from).value("import os\nos.mkdir('/out/many')");
    const many = join(from, readdirSync(from)[0], "many");
    for (let index = 0; index < 3000; index++) writeFileSync(join(many, String(index)), "");
    const manyBytes = Math.max(1, Math.ceil(statSync(many).size / 4096)) * 4096;
    const { value, failure } = limited(from, false, 3002 * 256 + manyBytes + 8192);
    expect(await value("open('/out/a', 'wb', 0).write(bytes(8192))")).toBe(8192);
    expect(await failure("open('/out/a', 'ab', 0).write(b'!')")).toContain("No space left");
  });

  test.each([
    ["an empty folder", "os.mkdir(f'/out/{n}')"],
    ["a file of one byte", "open(f'/out/{n}', 'wb', 0).write(b'x')"],
  ])("counts %s as a whole block", async (_, make) => {
    const code = `import os\ntry:\n  for n in range(3000): ${make}\nexcept OSError as error: reason = error.strerror\n[n, reason]`;
    expect(await limited(folderWith(), false, 20 * (4096 + 256)).value(code)).toEqual([20, "No space left on device"]);
  });

  test("measures a little for each request, and only for one that needs room", () => {
    const root = folderWith({ a: "", b: "", c: "", d: "" });
    const folders = new Map([["/out", { root, quota: new DiskQuota(10_000, [root]) }]]);
    const files = new FileSystem({ folders, clock: false, tmpBytes: 0 }, INITIAL_FILES);
    // Each entry then seems to take a second.
    let nowMs = 0;
    const clock = vi.spyOn(performance, "now").mockImplementation(() => (nowMs += 1000));
    onTestFinished(() => clock.mockRestore());
    const ask = (operation: string, ...args: unknown[]) => serveFile(files, operation, args, new Uint8Array()).message;
    expect([ask("open", AT_CWD, "/out/a", OPEN.readWrite), ask("remove", AT_CWD, "/out/d", false)]).toEqual([3, 0]);
    const replies = Array.from({ length: 4 }, () => ask("makeFolder", AT_CWD, "/out/new"));
    expect(replies).toEqual([-ERRNO.EAGAIN, -ERRNO.EAGAIN, -ERRNO.EAGAIN, 0]);
    files.finish();
  });
});

describe.runIf(ON_LINUX)("a name that is not UTF-8", () => {
  const latin1 = (...parts: string[]) => Buffer.from(join(...parts), "latin1");

  test.each(["/tmp", "/out"])("can be made, listed, kept open, renamed and deleted in %s", async (folder) => {
    await python.value(`import os, tempfile
os.chdir(tempfile.mkdtemp(b"\\xff", dir=b"${folder}"))
file = open(b"caf\\xe9", "w"); open("caf\\ufffd", "w").close(); open("café", "w").close()`);
    const code = `file.write("tea"); file.close(); os.rename(b"caf\\xe9", b"th\\xe9"); print(os.fsdecode(b"th\\xe9"))
seen = [sorted(os.listdir()), open("th\\udce9").read(), os.getcwd()[-1]]
os.remove(b"th\\xe9")
[*seen, len(os.listdir())]`;
    expect(await python.run(code)).toMatchObject({
      stdout: "th\\udce9\n",
      output: [["café", "caf\ufffd", "th\udce9"], "tea", "\udcff", 2],
    });
  });

  test("keeps its bytes on the host, counts toward the limit, and leads nowhere outside", async () => {
    const from = folderWith();
    const { value, failure } = sandboxWith({ mounts: { "/out": writable(from, false) }, limits: { diskBytes: 9000 } });
    await value("open(b'/out/\\xe0', 'w').close()");
    const own = join(from, readdirSync(from)[0]);
    expect(readdirSync(own, "latin1")).toEqual(["à"]);
    mkdirSync(latin1(own, "é"));
    writeFileSync(latin1(own, "é", "ü"), "x".repeat(6000));
    symlinkSync(latin1("é", "ü"), latin1(own, "ñ"));
    symlinkSync(outside, latin1(own, "ß"));
    const code =
      "import os\n[sorted(os.listdir('/out')), os.readlink('/out/\\udcf1'), len(open(b'/out/\\xf1').read())]";
    expect(await value(code)).toEqual([["\udce0", "\udce9", "\udcf1"], "\udce9/\udcfc", 6000]);
    expect(await failure("open('/out/more', 'wb', 0).write(bytes(6000))")).toContain("No space left");
    for (const path of ["\\xdf/secret.txt", "\\xdf/new", "\\xc0\\xae\\xc0\\xae/new", "\\xe9/../../new"]) {
      expect(await failure(`open(b'/out/${path}', 'r+')`)).toMatch(/^(FileNotFoundError|OSError.*Read-only)/);
    }
  });

  test("decodes as Python decodes it, and encodes to the same bytes", async () => {
    const edges = [
      0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5,
    ];
    const names = fc.sample(fc.array(fc.constantFrom(...edges), { minLength: 4 }), { seed: 1, numRuns: 2000 });
    const { output } = await python.run("import os\n[os.fsdecode(bytes(name)) for name in input]", { input: names });
    expect(names.map((name) => decodeFileName(Uint8Array.from(name)))).toEqual(output);
    expect((output as string[]).map(encodeFileName)).toEqual(names);
  });
});

test("a large folder lists each name once, whatever is done between the reads", async () => {
  const names = Array.from({ length: 300 }, (_, index) => `é${index}`);
  const from = folderWith(Object.fromEntries(names.map((name) => [name, "x"])));
  const repl = sandboxWith({ mode: "repl", mounts: { "/many": { from } } });
  await repl.value(`import os
entries = os.scandir("/many")
seen = [next(entries).name for _ in range(30)]`);
  const code = `for index, entry in enumerate(entries):
    seen.append(entry.name)
    if index % 50 == 0: open(entry.path).read()
    if index % 70 == 0: assert len(os.listdir("/many")) == 300
sorted(seen)`;
  expect(await repl.value(code)).toEqual(names.sort());
});

test.runIf(process.platform === "linux")(
  "a status keeps a large size, and a time before 1970 or after 2106",
  async () => {
    const root = folderWith({ early: "", late: "" });
    truncateSync(join(root, "late"), 2 ** 32 + 5);
    utimesSync(join(root, "early"), new Date(-2000), new Date(-2000));
    utimesSync(join(root, "late"), 2 ** 32 + 7.5, 2 ** 32 + 7.5);
    const code = "import os\n[[s.st_size, s.st_mtime, s.st_ctime] for s in map(os.stat, ['/m/early', '/m/late'])]";
    expect(await sandboxWith({ mounts: { "/m": { from: root } }, clock: true }).value(code)).toEqual([
      [0, -2, -2],
      [2 ** 32 + 5, 2 ** 32 + 7.5, 2 ** 32 + 7.5],
    ]);
  },
);
