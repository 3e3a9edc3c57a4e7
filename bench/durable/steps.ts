import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { privatePostgres } from "../../test/support/private-postgres.js";
import { inScratchFolder, interleave, mapValues, REPOSITORY, type Remote, startRemote } from "../measure.js";
import type { Row } from "../report.js";
import { CONTENDERS, type ContenderName } from "./contenders.js";

const NAMES = Object.keys(CONTENDERS) as ContenderName[];

export async function* steps(): AsyncIterable<Row> {
  compileSqliteDriver();
  yield* await inScratchFolder((dir) => stepsOn("SQLite", (name) => join(dir, `${name}.db`)));
  await using postgres = await privatePostgres();
  yield* await stepsOn("PostgreSQL", () => postgres.address);
}

async function stepsOn(database: string, locationOf: (name: ContenderName) => string): Promise<Row[]> {
  const remotes = {} as Record<ContenderName, Remote<number>>;
  const rows: Row[] = [];
  try {
    for (const name of NAMES) remotes[name] = await startRemote("durable-steps", name, locationOf(name));
    for (const count of [10, 400]) {
      const times = await interleave(
        count === 10 ? 9 : 3,
        mapValues(remotes, (remote) => () => remote.measure(count)),
      );
      const row = {
        what: `A durable step in a run of ${count}, on ${database}`,
        unit: "ms",
        ours: times["adk-gen"],
      } as const;
      rows.push(
        { ...row, against: "LangGraph.js, as durable", theirs: times["langgraph-sync"], target: { timesBetter: 5 } },
        { ...row, against: "LangGraph.js, by default", theirs: times["langgraph-default"] },
        { ...row, against: "two bare commits", theirs: times.commits },
      );
    }
  } finally {
    for (const remote of Object.values(remotes)) remote.stop();
  }
  return rows;
}

/** The peers are installed without their scripts, and this addon must suit the running Node, whose own headers it uses. */
function compileSqliteDriver(): void {
  const cwd = join(REPOSITORY, "bench");
  if (spawnSync(process.execPath, ["-e", 'require("better-sqlite3")()'], { cwd }).status === 0) return;
  const settings = { npm_config_build_from_source: "true", npm_config_nodedir: join(process.execPath, "../..") };
  execFileSync("npm", ["rebuild", "better-sqlite3"], { cwd, env: { ...process.env, ...settings }, stdio: "pipe" });
}
