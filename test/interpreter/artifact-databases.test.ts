import { describe, expect, test } from "vitest";
import { desk } from "../code-mode/desk.js";

const CONNECT = "import sqlite3\nc = sqlite3.connect('/artifacts/a.db')\n";

describe.each(["delete", "wal"])("a database among the artifacts, in the journal mode %s,", (mode) => {
  const CREATE = `${CONNECT}c.executescript('pragma journal_mode=${mode}; pragma cache_size=5; create table t(n, pad)')\n`;
  const insert = (rows: number) => `c.executemany('insert into t values (1, ?)', [('x' * 900,)] * ${rows})\n`;

  test("keeps its commits when an earlier call has saved its journal", async () => {
    const shop = desk({ mode: "repl", artifacts: "read-write" });
    await shop.code(`${CREATE}${insert(100)}c.commit()\nc.execute('update t set n = 2')`);
    await shop.code("c.executescript('update t set n = 3')\nc.close()");
    await shop.code(`${CONNECT}c.execute('select sum(n) from t').fetchone()`);
    expect(await shop.last()).toMatchObject({ output: [300], stderr: "" });
  });

  test("can be written after a pause, by another replica", async () => {
    const shop = desk({ artifacts: "read-write" });
    const loop = `for _ in range(3):\n  refund(100)\n  ${insert(1)}  c.commit()\n`;
    await shop.answerAll(shop.code(`${CREATE}${loop}c.execute('select sum(n) from t').fetchone()`));
    expect(await shop.last()).toMatchObject({ output: [3], stderr: "" });
  });
});
