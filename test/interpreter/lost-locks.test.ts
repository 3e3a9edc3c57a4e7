import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { desk } from "../code-mode/desk.js";
import { folderWith, sandboxWith } from "../sandbox/harness.js";
import { sharing } from "./sharing.js";

const CONNECT = "import os, sqlite3\nc = sqlite3.connect('/a/db', timeout=0)\n";
const rowsOf = (query: string) => `${CONNECT}c.execute('''${query}''').fetchall()`;
const lost = (path: string) => expect.stringContaining(`The lock on "${path}" has been lost`);

describe("between calls,", () => {
  test("a transaction fails once another session has begun one, and so has taken its journal", async () => {
    const { one, other } = sharing();
    const schema = "create table t(x); create index i on t(x); insert into t values (100); create table notes(x)";
    await one.value(`${CONNECT}c.executescript('${schema}; begin; savepoint s; update t set x = 70')`);
    await other.value(`${CONNECT}c.execute('insert into notes values (1)')`);
    expect(await one.failure("c.execute('rollback to s'); c.commit()")).toEqual(lost("/a/db"));
    await other.value("c.commit()");
    const query = "select * from t, notes, pragma_integrity_check";
    expect(await one.value(`c.close()\n${rowsOf(query)}`)).toEqual([[100, 1, "ok"]]);
  });

  test("what a stopped call committed in the journal mode wal stays", async () => {
    const { one } = sharing();
    await one.value(
      `${CONNECT}c.executescript('pragma journal_mode=wal; create table t(x); insert into t values (1)')`,
    );
    await one.failure("c.executescript('insert into t values (2)'); os.abort()");
    expect(await one.value(`c.close()\n${rowsOf("select * from t")}`)).toEqual([[1], [2]]);
  });

  test.each(["open('n', 'w')", "open('n', 'r+').write('1')", "os.remove('n')", "os.replace('new', 'n')"])(
    "a lock file that another session has taken refuses %s, until it is closed",
    async (change) => {
      const { one, other, text } = sharing({ n: "0", new: "1", lock: "" });
      const lock = "import fcntl, os\nos.chdir('/a')\nlock = open('lock')\nfcntl.flock(lock, fcntl.LOCK_EX)\n";
      await one.value(lock);
      await other.value(`${lock}lock.close()`);
      expect([(await one.run(change)).stderr, text("n")]).toEqual([lost("/a/lock"), "0"]);
      await one.value(`lock.close()\n${change}`);
      expect(await one.value("os.path.exists('n') and open('n').read() == '0'")).toBe(false);
    },
  );

  test.each([
    ["n", "try: f.flush()\nfinally: fcntl.flock(lock, fcntl.LOCK_UN); f.close()"],
    ["n", "fcntl.flock(lock, fcntl.LOCK_UN); f.close()"],
    ["lock", "lock.close()"],
  ])("what was buffered under a lost lock on %s is never written, after %s", async (name, ending) => {
    const { one, other, text } = sharing({ n: "1", lock: "" });
    const begin = `import fcntl\nlock, f = open('/a/${name}'), open('/a/n', 'r+')\nfcntl.flock(lock, fcntl.LOCK_EX)\n`;
    await one.value(`${begin}log = open('/a/log', 'a')`);
    await other.value(`${begin}f.write('5'); f.close(); lock.close()`);
    expect(await one.failure(`f.write('2')\n${ending}`)).toEqual(lost(`/a/${name}`));
    expect(await one.run("log.write('goes on')")).toMatchObject({ status: "success", stderr: "" });
    expect([text("n"), text("log")]).toEqual(["5", "goes on"]);
  });

  test("a reader recovers by the advice that it is given", async () => {
    const { one, other } = sharing();
    await other.value(`${CONNECT}c.executescript('create table t(x); insert into t values (1), (2), (3)')`);
    await one.value(`${CONNECT}rows = c.execute('select * from t')\nrows.fetchone()`);
    await other.value("c.executescript('delete from t where x > 1')");
    expect(await one.failure(rowsOf("select * from t"))).toMatch("`del` each cursor and then close");
    expect(await one.run(`del rows; c.close()\n${rowsOf("select * from t")}`)).toMatchObject({
      output: [[1]],
      stderr: "",
    });
  });

  test("a session keeps several locks on one file, and a map of a file that has no name", async () => {
    const { one, text } = sharing({ f: "0123" });
    await one.value(`import fcntl, mmap, tempfile
f, g = open('/a/f', 'r+b'), tempfile.TemporaryFile(dir='/a')
fcntl.flock(f, fcntl.LOCK_EX); g.truncate(4)
maps = [mmap.mmap(file.fileno(), 0) for file in (f, g)]`);
    for (const at of [0, 1]) await one.value(`for m in maps: m[${at}] = 65`);
    expect([text("f"), await one.value("g.read(2).decode()")]).toEqual(["AA23", "AA"]);
  });

  test("a change to a map that has lost its file fails the call", async () => {
    const { one, from, text } = sharing({ f: "0123" });
    await one.value("import mmap\nwith open('/a/f', 'r+b') as f: m = mmap.mmap(f.fileno(), 0)");
    writeFileSync(join(from, "f"), "other");
    expect([await one.failure("m[0] = 65"), text("f")]).toEqual([lost("/a/f"), "other"]);
  });

  test("two sessions' transactions leave just what was committed, in whatever order they go", async () => {
    const { one, other } = sharing();
    // So small a cache makes a long update write to the database before it is committed.
    const open = `${CONNECT}c.execute('pragma cache_size=5')`;
    const fill = "c.executemany('insert into t values (0, ?)', [('x' * 900,)] * 100); c.commit()";
    await one.value(`${CONNECT}c.execute('create table t(n, pad)'); ${fill}; c.close()`);
    const ROWS = { short: 1, long: 60 };
    const step = fc.tuple(fc.nat(1), fc.constantFrom("short", "long", "commit", "rollback"));
    let committed = 0;
    const check = async (steps) => {
      const sessions = [one, other].map((sandbox) => ({ sandbox, added: 0 }));
      for (const [index, action] of steps) {
        const session = sessions[index];
        const rows = ROWS[action];
        const code = rows ? `c.execute('update t set n = n + 1 where rowid <= ${rows}')` : `c.${action}()`;
        const { status } = await session.sandbox.run(`if globals().get('c') is None:\n  exec('''${open}''')\n${code}`);
        if (status !== "success") await session.sandbox.value("c.close(); c = None");
        else if (action === "commit") committed += session.added;
        session.added = status === "success" && rows ? session.added + rows : 0;
      }
      for (const { sandbox } of sessions) await sandbox.value("c = globals().get('c'); c and c.close(); c = None");
      const query = "select sum(n), (select * from pragma_integrity_check) from t";
      expect(await one.value(rowsOf(query))).toEqual([[committed, "ok"]]);
    };
    await one.value("c = None");
    const orders = fc.array(step, { minLength: 8, maxLength: 12 });
    await fc.assert(fc.asyncProperty(orders, check), { seed: 1, numRuns: 25, endOnFailure: true });
    expect(committed).toBeGreaterThan(0);
  });
});

describe("after a pause,", () => {
  function waiting(files: Record<string, string> = {}) {
    const from = folderWith(files);
    const options = { mode: "repl", mounts: { "/a": { from, access: "read-write", shared: true } } } as const;
    return { from, shop: desk(options), other: sandboxWith(options) };
  }

  describe.each(["n", "lock"])("code that had locked the file %s", (name) => {
    const add = (amount: string) => `import fcntl
with open('/a/${name}') as lock:
  fcntl.flock(lock, fcntl.LOCK_EX)
  total = int(open('/a/n').read()) + ${amount}
  open('/a/n', 'w').write(str(total))`;

    test.each([
      ["goes on", "None", "101", [100]],
      ["stops if another session has had the lock", add("10"), "11", []],
    ])("%s", async (_, meanwhile, total, paid) => {
      const { from, shop, other } = waiting({ n: "1", lock: "" });
      const turn = await shop.code(add("refund(100)"));
      await other.value(meanwhile);
      await shop.answerAll(turn);
      expect([readFileSync(join(from, "n"), "utf8"), shop.paid]).toEqual([total, paid]);
    });
  });

  test("a file that was opened before it shows its changes once the code takes a lock", async () => {
    const { from, shop } = waiting({ n: "old", lock: "" });
    const turn = await shop.code(
      "import fcntl\nf = open('/a/n')\nrefund(100)\nfcntl.flock(lock := open('/a/lock'), fcntl.LOCK_EX)\nf.read()",
    );
    writeFileSync(join(from, "n"), "new");
    await shop.answerAll(turn);
    expect((await shop.last()).output).toBe("new");
  });

  const READER = "import sqlite3\nc = sqlite3.connect('file:/a/db?mode=ro', uri=True)\n";
  const FILL = `${CONNECT}c.execute('create table t(n, pad)')
c.executemany('insert into t values (?, ?)', [(n, 'x' * 3000) for n in (100, 2, 3, 4)]); c.commit()`;
  const WALK = `${READER}[refund(n) for n, in c.execute('select n from t')], c.execute('select sum(n) from t').fetchone()`;

  test("a query ends on the rows that it began on, and the next one sees the others' changes", async () => {
    const { shop, other } = waiting();
    await other.value(FILL);
    const turn = await shop.code(WALK);
    await other.value("c.executescript('update t set n = 1')");
    await shop.answerAll(turn);
    expect((await shop.last()).output).toEqual([[100, 2, 3, 4], [4]]);
  });

  test("a query goes on over another machine's copy of its database", async () => {
    const { from, shop, other } = waiting();
    await other.value(FILL);
    const { pending } = await shop.code(WALK);
    const there = folderWith();
    cpSync(from, there, { recursive: true });
    const mounts = { "/a": { from: there, access: "read-write", shared: true } };
    await shop.replica({ mounts }).answer(pending[0]);
    expect((await shop.last()).output).toEqual([[100, 2, 3, 4], [109]]);
  });

  test.each([
    ["changed", "f", "new"],
    ["replaced", "next", "old"],
  ])("a later call reads a file that was %s as it would have with no pause", async (_, written, expected) => {
    const { from, shop } = waiting({ f: "old" });
    const turn = await shop.code("f = open('/a/f')\nrefund(100)\nf.read()");
    writeFileSync(join(from, written), "new");
    renameSync(join(from, written), join(from, "f"));
    await shop.answerAll(turn);
    await shop.code("import os\nos.pread(f.fileno(), 3, 0).decode()");
    expect((await shop.results()).map(({ output }) => output)).toEqual(["old", expected]);
  });
});
