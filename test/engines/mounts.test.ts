import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Mount } from "adk-gen";
import { describe, expect, test } from "vitest";
import { slashed } from "../../runtime/machine/host-path.js";
import { ON_WINDOWS } from "../support/systems.js";
import { either, folderWith, IS_PYTHON, read, sandboxWith } from "./harness.js";

const outside = folderWith({ "secret.txt": "secret" });
const secret = slashed(join(outside, "secret.txt")).replace(/^\w:/, "");
const data = folderWith({ "a.txt": "alpha", "sub/é.csv": "x" });
const out = folderWith();
for (const folder of [data, out]) {
  symlinkSync(outside, join(folder, "away"));
  symlinkSync(join(outside, "new.txt"), join(folder, "dangling"));
}
const writable = (from: string, shared = true): Mount => ({ from, access: "read-write", shared });
const python = sandboxWith({ mode: "repl", mounts: { "/data": { from: data }, "/out": writable(out) } });

describe("mounted folders", () => {
  test("show live files", async () => {
    expect(
      await python.value(
        either(
          "import glob\nsorted(glob.glob('/data/**/*.*', recursive=True))",
          "fs.readdirSync('/data', { recursive: true }).filter((p) => p.includes('.')).map((p) => '/data/' + p)",
        ),
      ),
    ).toEqual(["/data/a.txt", "/data/sub/é.csv"]);
    writeFileSync(join(out, "late"), "new");
    expect(await python.value(read("/out/late"))).toBe("new");
  });

  test.runIf(IS_PYTHON)("work through shutil, sqlite3, zipfile, mmap and tempfile", async () => {
    const code = `import mmap, os, shutil, sqlite3, tempfile, zipfile
shutil.copytree("/data/sub", "/out/copy"); shutil.move("/out/copy", "/tmp/copy")
shutil.make_archive("/out/all", "zip", "/tmp/copy"); shutil.rmtree("/tmp/copy")
db = sqlite3.connect("/out/a.db"); db.execute("create table t as select 5 as n"); db.commit(); db.close()
with tempfile.TemporaryFile(dir="/out") as file:
    file.write(b"abc"); file.flush()
    with mmap.mmap(file.fileno(), 0) as view: view[0:1] = b"X"
    mapped = os.pread(file.fileno(), 9, 0).decode()
[zipfile.ZipFile("/out/all.zip").namelist(), sqlite3.connect("/out/a.db").execute("select n from t").fetchone(), mapped]`;
    expect(await python.value(code)).toEqual([["é.csv"], [5], "Xbc"]);
  });

  test("a large file reads the same in lines, across calls and between other requests", async () => {
    writeFileSync(join(out, "long"), Array.from({ length: 400_000 }, (_, line) => `${line}\n`).join(""));
    const [first, second, same] = either(
      [
        "import os\nfile = open('/out/long')\nlines = [next(file) for _ in range(150_000)]",
        "for line in file:\n  lines.append(line)\n  if len(lines) % 90_000 == 0: os.stat('/out')",
        "[list(map(int, lines)) == list(range(400_000)), ''.join(lines) == open('/out/long').read()]",
      ],
      [
        `import fs from "fs"
        const fd = fs.openSync("/out/long"), parts = [], part = new Uint8Array(8192)
        const next = () => parts[parts.push(new TextDecoder().decode(part.subarray(0, fs.readSync(fd, part)))) - 1]
        while (parts.length < 100) next()`,
        "while (next()) if (parts.length % 90 == 0) fs.statSync('/out')",
        "[parts.join('').trim().split('\\n').every((line, n) => line == n), parts.join('') == fs.readFileSync('/out/long', 'utf8')]",
      ],
    );
    await python.value(first);
    await python.value(second);
    expect(await python.value(same)).toEqual([true, true]);
  });

  test("a file left open by a one-shot call is flushed", async () => {
    await sandboxWith({ mounts: { "/out": writable(out) } }).value(
      either("f = open('/out/left', 'w')\nf.write('kept')", "fs.writeSync(fs.openSync('/out/left', 'w'), 'kept')"),
    );
    expect(readFileSync(join(out, "left"), "utf8")).toBe("kept");
  });
});

describe.each(["/tmp", "/out"])("as on Linux, in %s", (folder) => {
  const start = either(
    `import os, tempfile\nos.chdir(tempfile.mkdtemp(dir="${folder}"))\nfd = os.open("f", os.O_CREAT, 0o600)`,
    `process.chdir(fs.mkdtempSync("${folder}/"))\nconst fd = fs.openSync("f", "a", 0o600)`,
  );

  test.skipIf(ON_WINDOWS)("a private file or folder is made private, and only when new", async () => {
    const code = either(
      `${start}\nos.open("f", os.O_CREAT, 0o700)\n[os.stat(path).st_mode & 0o777 for path in (".", "f")]`,
      `${start}\nfs.openSync("f", "a", 0o700);\n[".", "f"].map((path) => fs.statSync(path).mode & 0o777)`,
    );
    expect(await python.value(code)).toEqual([0o700, 0o600]);
  });

  test.each(
    either(
      [
        ["os.stat('f/')", "Not a directory"],
        ["open('new/', 'w')", "Is a directory"],
        ["os.dup2(fd, -1)", "Bad file descriptor"],
        ["os.fchdir(200)", "Bad file descriptor"],
        ["os.tcgetpgrp(200)", "Bad file descriptor"],
      ],
      [
        ["fs.statSync('f/')", "ENOTDIR: not a directory"],
        ["fs.openSync('new/', 'w')", "EISDIR"],
        ["fs.closeSync(200)", "EBADF: bad file descriptor"],
      ],
    ),
  )("%s fails and makes nothing", async (code, reason) => {
    expect(await python.failure(`${start}\n${code}`)).toContain(reason);
    expect(await python.value(either("os.listdir()", "fs.readdirSync('.')"))).toEqual(["f"]);
  });
});

describe("a read-only mount", () => {
  test.each(
    either(
      [
        "open('/data/a.txt', 'a')",
        "open('/data/a.txt', 'r+')",
        "open('/data/new', 'w')",
        "os.open('/data/a.txt', os.O_RDONLY | os.O_TRUNC)",
        "os.ftruncate(os.open('/data/a.txt', os.O_RDONLY), 0)",
        "os.fchmod(os.open('/data/a.txt', os.O_RDONLY), 0)",
        "os.truncate('/data/a.txt', 0)",
        "os.remove('/data/a.txt')",
        "os.rename('/data/a.txt', '/out/a.txt')",
        "os.rename('/data/a.txt', '/data/b.txt')",
        "os.mkdir('/data/new')",
        "os.utime('/data/a.txt', (0, 0))",
      ],
      [
        "fs.appendFileSync('/data/a.txt', '')",
        "fs.openSync('/data/a.txt', 'r+')",
        "fs.writeFileSync('/data/new', '')",
        "fs.ftruncateSync(fs.openSync('/data/a.txt'))",
        "fs.truncateSync('/data/a.txt')",
        "fs.rmSync('/data/a.txt')",
        "fs.renameSync('/data/a.txt', '/out/a.txt')",
        "fs.renameSync('/data/a.txt', '/data/b.txt')",
        "fs.mkdirSync('/data/new')",
      ],
    ),
  )("refuses %s", async (change) => {
    expect(await python.failure(either(`import os\n${change}`, change))).toMatch(
      either(/^(OS|Permission)Error/, /^Error: E(ROFS|BADF)/),
    );
    expect(readFileSync(join(data, "a.txt"), "utf8")).toBe("alpha");
  });
});

describe("the edge of a mount", () => {
  test.each(
    either(
      [
        `open('${secret}')`,
        `open('/data/../..${secret}')`,
        "open('/data/away/secret.txt')",
        "os.listdir('/data/away')",
        "open('/out/away/new.txt', 'w')",
        "open('/out/dangling', 'w')",
        "open('/out/m', 'w').close(); os.rename('/out/m', '/out/away/m')",
      ],
      [
        `fs.openSync('${secret}')`,
        `fs.openSync('/data/../..${secret}')`,
        "fs.openSync('/data/away/secret.txt')",
        "fs.readdirSync('/data/away')",
        "fs.openSync('/out/away/new.txt', 'w')",
        "fs.openSync('/out/dangling', 'w')",
        "fs.writeFileSync('/out/m', ''); fs.renameSync('/out/m', '/out/away/m')",
      ],
    ),
  )("nothing lies beyond it: %#", async (attempt) => {
    expect(await python.failure(either(`import os\n${attempt}`, attempt))).toMatch(
      either(/^FileNotFoundError/, /^Error: ENOENT/),
    );
    expect(readdirSync(outside)).toEqual(["secret.txt"]);
  });
});

describe("a read-write mount", () => {
  test("gives each session a subfolder, whatever its ids contain", async () => {
    const from = folderWith();
    const separate = sandboxWith({ mounts: { "/out": writable(from, false) } });
    const code = either(
      "import os\nseen = os.listdir('/out')\nopen('/out/f', 'w').close()\nseen",
      "const seen = fs.readdirSync('/out')\nfs.writeFileSync('/out/f', '')\nseen",
    );
    const first = { userId: "../a", sessionId: "b/c" };
    expect(await separate.value(code, first)).toEqual([]);
    expect(await separate.value(code, { userId: "../a/b", sessionId: "c" })).toEqual([]);
    expect(await separate.value(code, first)).toEqual(["f"]);
    expect(readdirSync(from)).toHaveLength(2);
  });

  test("ends a call that writes past the disk limit, and the next call works", async () => {
    const from = folderWith();
    const small = sandboxWith({ mounts: { "/out": writable(from) }, limits: { diskBytes: 2 ** 20 } });
    const { status, stderr } = await small.run(
      either(
        "with open('/out/f', 'wb') as f:\n  for _ in range(999): f.write(bytes(2**20))",
        "for (let n = 0; n < 999; n++) fs.appendFileSync('/out/f', new Uint8Array(2 ** 20))",
      ),
    );
    expect([status, stderr]).toEqual(["failed", expect.stringMatching(/No space left|File too large|disk/i)]);
    expect(statSync(join(from, "f")).size).toBeLessThanOrEqual(2 ** 20);
    expect(
      await small.value(
        either(
          "import os\nos.remove('/out/f')\nopen('/out/g', 'w').write('x')",
          "fs.rmSync('/out/f')\nfs.writeSync(fs.openSync('/out/g', 'w'), 'x')",
        ),
      ),
    ).toBe(1);
  });
});
