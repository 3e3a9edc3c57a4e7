import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith } from "../sandbox/harness.js";
import { sharing } from "./sharing.js";

describe("a lock", () => {
  const take = (how: string) => JSON.stringify(`import fcntl\nwith open('/a/f', 'r+') as f: fcntl.${how}\n'taken'`);
  const REFUSED = expect.stringMatching(/^BlockingIOError/);

  test.each([
    ["flock(f, fcntl.LOCK_EX)", "flock(f, fcntl.LOCK_SH | fcntl.LOCK_NB)", REFUSED],
    ["flock(f, fcntl.LOCK_SH)", "flock(f, fcntl.LOCK_SH | fcntl.LOCK_NB)", "taken"],
    ["flock(f, fcntl.LOCK_SH)", "flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB)", REFUSED],
    ["flock(f, fcntl.LOCK_EX); fcntl.flock(g := open('/a/f'), fcntl.LOCK_UN)", "flock(f, 6)", REFUSED],
    ["flock(f, fcntl.LOCK_EX); g = open('/a/f')", "flock(f, 6)", REFUSED],
    ["flock(f, fcntl.LOCK_EX)", "lockf(f, 6)", "taken"],
    ["lockf(f, fcntl.LOCK_EX, 3, 2)", "lockf(f, fcntl.LOCK_EX | fcntl.LOCK_NB, 2, 0)", "taken"],
    ["lockf(f, fcntl.LOCK_EX, 3, 2)", "lockf(f, fcntl.LOCK_EX | fcntl.LOCK_NB, -1, -5, 2)", REFUSED],
    ["lockf(f, fcntl.LOCK_EX); fcntl.lockf(f, fcntl.LOCK_UN, 1, 4)", "lockf(f, 6, 1, 4)", "taken"],
    ["lockf(f, fcntl.LOCK_EX); fcntl.lockf(f, fcntl.LOCK_UN, 1, 4)", "lockf(f, 6, 1, 5)", REFUSED],
  ])("by %s meets another session's %s, until its file is closed", async (first, second, expected) => {
    const code = `import fcntl
with open('/a/f', 'r+') as f:
  fcntl.${first}
  open('/a/f').close()
  during = meanwhile(${take(second)})
during, meanwhile(${take(second)})`;
    expect(await sharing({ f: "0123456789" }).one.value(code)).toEqual([expected, "taken"]);
  });

  test("by flock also stops the session's other open files", async () => {
    const code = "import fcntl\nfiles = open('/a/f'), open('/a/f')\nfor f in files: fcntl.flock(f, 6)";
    expect(await sharing({ f: "" }).one.failure(code)).toEqual(REFUSED);
  });

  test("in a read-only mount stops no other reader", async () => {
    const locking = "import fcntl\nf = open('/a/f')\nfcntl.flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB)\n";
    const { one } = sharing({ f: "text" }, {});
    expect(await one.value(`${locking}meanwhile(${JSON.stringify(`${locking}f.read()`)})`)).toBe("text");
  });

  test("ends with a call that was stopped", async () => {
    const { one, other } = sharing({ f: "" });
    const code = "import fcntl\nf = open('/a/f')\nfcntl.flock(f, fcntl.LOCK_EX)\n";
    expect((await one.run(`${code}import os\nos.abort()`)).status).toBe("failed");
    expect(await other.value(`${code}1`)).toBe(1);
  });
});

describe("a SQLite file that two sessions share", () => {
  const CONNECT = "import sqlite3\nc = sqlite3.connect('/a/db', timeout=20)\n";
  const ROWS = `${CONNECT}c.execute('select group_concat(x), (select * from pragma_integrity_check) from t').fetchone()`;
  const insert = (value: string) => `c.execute("insert into t values ('${value}')")\n`;

  test("loses no row when they write at once", async () => {
    const { one, other } = sharing();
    await one.value(`${CONNECT}c.execute('create table t(x)')\nc.close()`);
    const code = `${CONNECT}for _ in range(50):\n  ${insert("x")}  c.commit()`;
    await Promise.all([one.value(code), other.value(code)]);
    expect(await one.value(ROWS)).toEqual([Array(100).fill("x").join(), "ok"]);
  });

  test("can be opened again and again in the journal mode wal", async () => {
    const open = `c = sqlite3.connect('/a/db'); c.executescript('pragma journal_mode=wal; create table if not exists t(x)')`;
    const code = `import os, sqlite3\nfor _ in range(3):\n  ${open}; c.close()\nos.open('/a/db', os.O_RDONLY)`;
    expect(await sharing().one.value(code)).toBe(3);
  });

  test.each([
    ["delete", "database is locked"],
    ["wal", "disk I/O error"],
  ])("refuses a second writer in the journal mode %s", async (mode, reason) => {
    const { one, other } = sharing();
    const second = JSON.stringify(`${CONNECT.replace("20", "0")}try: ${insert("second")}finally: c.close()`);
    const code = `${CONNECT}c.executescript('pragma journal_mode=${mode}; create table t(x)')
${insert("first")}refusal = meanwhile(${second})\nc.commit()\nc.close()\nrefusal`;
    expect(await one.value(code)).toBe(`sqlite3.OperationalError: ${reason}`);
    expect(await other.value(ROWS)).toEqual(["first", "ok"]);
  });

  describe.each(["delete", "wal"])("with a transaction left open in the journal mode %s", (mode) => {
    const BEGIN = `${CONNECT}c.executescript('pragma journal_mode=${mode}; create table t(x)')\n${insert("first")}None`;

    test("commits it in a later call", async () => {
      const { one, other } = sharing();
      await one.value(BEGIN);
      await one.value("c.commit()\nc.close()");
      expect(await other.value(ROWS)).toEqual(["first", "ok"]);
    });

    test("lets the other write, and then fails that transaction", async () => {
      const { one, other } = sharing();
      await one.value(BEGIN);
      await other.value(`${CONNECT}${insert("second")}c.commit()`);
      expect(await one.run("c.commit()")).toMatchObject({
        status: "failed",
        stderr: expect.stringMatching(/^sqlite3.OperationalError.*\nThe lock on .* lost/m),
      });
      expect(await one.value(`c.close()\n${ROWS}`)).toEqual(["second", "ok"]);
    });

    test("loses nothing of the other's when it is only closed", async () => {
      const { one, other } = sharing();
      await one.value(BEGIN);
      await other.value(`${CONNECT}${insert("second")}c.commit()`);
      expect(await one.value(`c.close()\n${ROWS}`)).toEqual(["second", "ok"]);
    });
  });
});

describe.each(["/a", "/tmp"])("a map of a file in %s", (folder) => {
  const { one } = sharing();
  const contentsAfter = (code: string) =>
    one.value(`import mmap, os
os.chdir('${folder}')
for name, text in ('f', '0123456789'), ('g', 'precious'):
  with open(name, 'w') as file: file.write(text)
f = open('f', 'r+b')
m = mmap.mmap(f.fileno(), 0)
${code}
f.close(); m.close()
open('f').read(), open('g').read()`);

  test.each([
    ["outlives its descriptor", "f.close(); g = open('g', 'r+b'); m[:2] = b'AB'; m.close(); g.close()", "AB23456789"],
    ["keeps what was written beside it", "m[0] = m[9] = 65; os.pwrite(f.fileno(), b'XYZ', 3)", "A12XYZ678A"],
    ["is flushed in part", "m[5] = 65; m.flush(4, 2); os.pwrite(f.fileno(), b'X', 0)", "X1234A6789"],
    ["is left whole by a resize", "try: m.resize(4)\nexcept OSError: m[0] = 65", "A123456789"],
    ["writes a change only once", "m[:2] = b'AB'; m.flush(); os.pwrite(f.fileno(), b'X', 0)", "XB23456789"],
  ])("%s", async (_, code, expected) => {
    expect(await contentsAfter(code)).toEqual([expected, "precious"]);
  });

  test("gives back its memory and its descriptor", async () => {
    const code = `import mmap
with open('${folder}/big', 'w+b') as f:
  f.truncate(1_500_000)
  for n in range(300):
    with mmap.mmap(f.fileno(), 0 if n % 2 == 0 else 9) as m: m[-1] = n % 256
  data = f.read()
data[8], data[-1], sum(data)`;
    expect(await one.value(code)).toEqual([43, 42, 85]);
  });
});

test("a map that is left open has its changes written when the call ends", async () => {
  const { one, text } = sharing({ f: "0123" });
  await one.value("import mmap\nwith open('/a/f', 'r+b') as f: m = mmap.mmap(f.fileno(), 0)\nm[1] = 65");
  expect(text("f")).toBe("0A23");
});

describe("a file that a REPL keeps open", () => {
  test.each(["open('/a/log', 'a')", "io.TextIOWrapper(open('/a/log', 'ab'))"])(
    "by %s is flushed when the call ends, so that a rollback repeats no line",
    async (opening) => {
      const { one, text } = sharing();
      await one.value(`import io, os\nf = ${opening}\nf.write('once')`);
      expect(text("log")).toBe("once");
      await one.failure("f.flush(); os.abort()");
      await one.value("f.close()");
      expect(text("log")).toBe("once");
    },
  );

  test("fails one call if it cannot be flushed", async () => {
    const { one, from } = sharing();
    await one.value("f = open('/a/x', 'w')");
    rmSync(join(from, "x"));
    expect(await one.failure("f.write('lost')")).toMatch(/^FileNotFoundError: changes to '\/a\/x'.* not written/);
    expect(await one.value("f.closed")).toBe(true);
  });

  test("never writes to a later file that has its name", async () => {
    const { one, from, text } = sharing();
    await one.value("import time\nf = open('/a/x', 'w')\nf.write('1'); f.flush(); time.sleep(0.02)");
    rmSync(join(from, "x"));
    writeFileSync(join(from, "x"), "brand-new");
    expect(await one.failure("f.write('2'); f.close()")).toMatch(/^FileNotFoundError/);
    expect(text("x")).toBe("brand-new");
  });

  test.each([
    ["was never there", "f = tempfile.TemporaryFile('w+', dir='/a'); f.write('old'); f.flush()", "None"],
    ["is deleted in a later call", "f = open('/a/x')", "os.remove('/a/x')"],
    ["is given to another file", "f = open('/a/x')", "os.replace('/a/y', '/a/x')"],
  ])("can be read when its name %s", async (_, first, second) => {
    const { one } = sharing({ x: "old", y: "new" });
    await one.value(`import os, tempfile\n${first}`);
    await one.value(second);
    expect(await one.value("f.seek(0)\nf.read()")).toBe("old");
  });
});

test("the working directory follows its folder's new name", async () => {
  const { one, text } = sharing({ "p/q/x": "" });
  const code = "import os\nos.chdir('/a/p/q'); os.rename('/a/p', '/a/bak'); os.makedirs('/a/p/q')";
  expect(await one.value(`${code}\nwith open('f', 'w') as f: f.write('here')\nos.getcwd()`)).toBe("/a/bak/q");
  expect(text("bak/q/f")).toBe("here");
});

test("a tree can be removed with its broken links, but not with a link that leads out", async () => {
  const { one, from } = sharing({ "p/a.txt": "" });
  symlinkSync("gone", join(from, "p/broken"));
  symlinkSync("a.txt", join(from, "p/z"));
  mkdirSync(join(from, "q"));
  symlinkSync(folderWith(), join(from, "q/away"));
  expect(await one.failure("import shutil\nshutil.rmtree('/a/p')\nshutil.rmtree('/a/q')")).toMatch("not empty");
  expect(["p", "q/away"].map((name) => existsSync(join(from, name)))).toEqual([false, true]);
});
