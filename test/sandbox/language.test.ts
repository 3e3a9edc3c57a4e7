import { createHash, createHmac, pbkdf2Sync, scryptSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { PYTHON_BUILTINS, PYTHON_KEYWORDS } from "../../runtime/sandbox/python/names.js";
import { sandboxWith } from "./harness.js";

const python = sandboxWith({ clock: true });

describe("ordinary Python", () => {
  test.each([
    ["match", "match [1, 2]:\n  case [a, b]: r = a + b\nr", 3],
    ["asyncio.run", "import asyncio\nasync def f():\n  await asyncio.sleep(0.01)\n  return 1\nasyncio.run(f())", 1],
    [
      "top-level await",
      "import asyncio\nawait asyncio.gather(asyncio.sleep(0, 1), asyncio.to_thread(abs, -2))",
      [1, 2],
    ],
    ["hashlib", "import hashlib\nhashlib.sha256(b'').hexdigest()[:8]", "e3b0c442"],
    ["statistics", "import statistics\nstatistics.median([1, 9, 2])", 2],
    ["sqlite3", "import sqlite3\nsqlite3.connect(':memory:').execute('select 6 * 7').fetchone()", [42]],
    ["pickle of its own classes", "import pickle\nclass A: x = 4\npickle.loads(pickle.dumps(A())).x", 4],
    ["deep cached recursion", "import functools\n@functools.cache\ndef f(n): return n and f(n - 1) + 1\nf(900)", 900],
    ["freeing a long chain", "n = None\nfor _ in range(100_000): n = [n]\ndel n", null],
    ["a module in the working directory", "open('mine.py', 'w').write('x = 7')\nimport mine\nmine.x", 7],
    ["a date beyond JavaScript's range", "import time\ntime.gmtime(146097 * 86400 * 1000)[:3]", [401_970, 1, 1]],
    [
      "a signal handler",
      "import signal\nr = []\nsignal.signal(2, lambda n, _: r.append(n))\nsignal.raise_signal(2)\nr",
      [2],
    ],
    ["the home folder", "import pathlib\n[pathlib.Path.home(), pathlib.Path('~/a').expanduser()]", ["/tmp", "/tmp/a"]],
    ["a library's use of input()", "import builtins, io, sys\nsys.stdin = io.StringIO('y')\nbuiltins.input()", "y"],
    ["calendar arithmetic", "import time\ntime.mktime(time.gmtime(86400 * 400))", 86400 * 400],
    [
      "zoneinfo",
      "import datetime, zoneinfo\ndatetime.datetime(2020, 7, 1, tzinfo=zoneinfo.ZoneInfo('Europe/Berlin')).tzname()",
      "CEST",
    ],
  ])("%s works", async (_name, code, expected) => {
    expect(await python.value(code)).toEqual(expected);
  });

  test("sleep names the types that it takes", async () => {
    expect(await python.failure("import time\ntime.sleep('1')")).toMatch(/^TypeError.*integer or float/);
  });

  test("every builtin is a name that a host function cannot take", async () => {
    const names = (await python.value("import builtins\n[n for n in dir(builtins) if n[0] != '_']")) as string[];
    const unlisted = names.filter((name) => !PYTHON_BUILTINS.has(name) && !PYTHON_KEYWORDS.has(name));
    expect(unlisted).toEqual(["HostFunctionError"]);
  });
});

describe("hashlib gives what OpenSSL gives", () => {
  const long = "k".repeat(200);

  test.each([
    ["pbkdf2_hmac('sha256', b'tea', b'jam', 1000)", pbkdf2Sync("tea", "jam", 1000, 32, "sha256")],
    ["pbkdf2_hmac('SHA1', bytearray(), memoryview(b'jam'), 1, dklen=45)", pbkdf2Sync("", "jam", 1, 45, "sha1")],
    ["pbkdf2_hmac('sha-512', b'k' * 200, b'', 3, 7)", pbkdf2Sync(long, "", 3, 7, "sha512")],
    ["pbkdf2_hmac('sha3_256', b'k' * 200, b'jam', 3)", pbkdf2Sync(long, "jam", 3, 32, "sha3-256")],
    ["scrypt(b'tea', salt=b'jam', n=2**14, r=8, p=1)", scryptSync("tea", "jam", 64)],
    ["scrypt(b'', salt=b'', n=2, r=3, p=2, dklen=5)", scryptSync("", "", 5, { N: 2, r: 3, p: 2 })],
    ["new('SHA3-256', b'tea').digest()", createHash("sha3-256").update("tea").digest()],
    ["new('SHA2-256', b'tea').digest()", createHash("sha256").update("tea").digest()],
    ["file_digest(io.BytesIO(b'tea'), 'blake2b512').digest()", createHash("blake2b512").update("tea").digest()],
    ["hmac.digest(b'tea', b'jam', 'SHA-256')", createHmac("sha256", "tea").update("jam").digest()],
  ])("for %s", async (call, expected) => {
    const code = `import hmac, io\nfrom hashlib import file_digest, new, pbkdf2_hmac, scrypt\n${call}.hex()`;
    expect(await python.value(code)).toBe(expected.toString("hex"));
  });

  test.each([
    ["pbkdf2_hmac('sha256', 'text', b'', 1)", /^TypeError/],
    ["pbkdf2_hmac('sha256', b'', b'', 0)", /^ValueError: iteration/],
    ["pbkdf2_hmac('tea', b'', b'', 1)", /^ValueError: unsupported hash type tea/],
    ["scrypt(b'', salt=b'', n=3, r=8, p=1)", /^ValueError: n must be a power of 2/],
    ["scrypt(b'', salt=b'', n=2**15, r=8, p=1)", /^ValueError: memory limit exceeded/],
  ])("and refuses %s", async (call, error) => {
    expect(await python.failure(`import hashlib\nhashlib.${call}`)).toMatch(error);
  });
});

describe("SQLite without the clock", () => {
  const timeless = sandboxWith({ mode: "repl" });
  const select = (what: string) => `import sqlite3\nsqlite3.connect(':memory:').execute("select ${what}").fetchone()`;

  test.each([
    "date('now')",
    "datetime('NOW', '+1 day')",
    "time()",
    "unixepoch()",
    "julianday('n' || 'ow')",
    "date(cast('now' as blob))",
    "strftime('%Y')",
    "strftime('%s', 'now')",
    "current_date",
    "current_time",
    "CURRENT_TIMESTAMP",
  ])("refuses %s, which works with the clock", async (what) => {
    expect(await timeless.run(select(what))).toMatchObject({
      status: "failed",
      stderr: expect.stringContaining("this sandbox has no clock"),
    });
    expect(await python.value(select(`${what} is not null`))).toEqual([1]);
  });

  test("stores no row whose default is the time, however the connection was made", async () => {
    const code = `import sqlite3
class Own(sqlite3.Connection): pass
counts = []
for db in (sqlite3.Connection(":memory:"), sqlite3.dbapi2.connect(":memory:", factory=Own, autocommit=True)):
    db.execute("create table t (n, at default current_timestamp)")
    db.execute("insert into t values (1, '2020-01-01')")
    try: db.execute("insert into t (n) values (2)")
    except sqlite3.OperationalError: counts += db.execute("select count(*) from t").fetchone()
counts`;
    expect(await timeless.value(code)).toEqual([1, 1]);
  });

  test("computes with given dates, in an index too", async () => {
    const given = `date('2024-01-31', '+1 month'), strftime('%j', 86400, 'unixepoch'), unixepoch('1970-01-02'), \
julianday('2000-01-01'), date('nowhere'), date(null), strftime(), strftime('now', '2020-01-01')`;
    expect(await timeless.value(select(given))).toEqual([
      "2024-03-02",
      "002",
      86400,
      2451544.5,
      null,
      null,
      null,
      "now",
    ]);
    const code = `db = sqlite3.connect(":memory:")
db.executescript("create table t (at); create index days on t (date(at)); insert into t values ('2020-05-06 07:08')")
db.execute("select count(*) from t indexed by days where date(at) = '2020-05-06'").fetchone()`;
    expect(await timeless.value(code)).toEqual([1]);
  });
});
