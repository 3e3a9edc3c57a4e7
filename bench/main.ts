import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { REPOSITORY } from "./measure.js";
import { writePage } from "./page/write-page.js";
import { COLUMNS, cellsOf, MACHINE, type Row, type Suite, tableHead, tableLine, verdictOf } from "./report.js";

const SUITES: Readonly<Record<string, () => Promise<{ suite: Suite }>>> = {
  build: () => import("./suites/build.js"),
  runtime: () => import("./suites/runtime.js"),
  launch: () => import("./suites/launch.js"),
  models: () => import("./suites/models.js"),
  workflows: () => import("./suites/workflows.js"),
  durable: () => import("./suites/durable.js"),
  fleet: () => import("./suites/fleet.js"),
  dev: () => import("./suites/dev.js"),
  python: () => import("./suites/python.js"),
  "python-data": () => import("./suites/python-data.js"),
  "python-peers": () => import("./suites/python-peers.js"),
  native: () => import("./suites/native.js"),
  "code-mode": () => import("./suites/code-mode.js"),
  testing: () => import("./suites/testing.js"),
  server: () => import("./suites/server.js"),
  chat: () => import("./suites/chat.js"),
  scale: () => import("./suites/scale.js"),
};

const { values, positionals } = parseArgs({
  options: { write: { type: "boolean" }, here: { type: "boolean" } },
  allowPositionals: true,
});
const wanted = (positionals.length > 0 ? positionals : Object.keys(SUITES)).map((name) => {
  const load = SUITES[name];
  if (!load) throw new Error(`there is no suite "${name}"; the suites are ${Object.keys(SUITES).join(", ")}`);
  return { name, load };
});

if (values.here) {
  for (const { name, load } of wanted) await run(name, (await load()).suite);
} else {
  console.log(`Node ${MACHINE.Node} on ${MACHINE.System}, ${MACHINE.Processor}`);
  const args = [...process.execArgv, import.meta.filename, "--here", ...(values.write ? ["--write"] : [])];
  // A process for each suite, so that none pays for another's garbage.
  for (const { name } of wanted) {
    if (spawnSync(process.execPath, [...args, name], { stdio: "inherit" }).status !== 0) process.exitCode = 1;
  }
}

async function run(name: string, suite: Suite): Promise<void> {
  console.log(`\n### ${name}\n\n${tableHead([...COLUMNS, "Target"])}`);
  const rows: Row[] = [];
  for await (const row of suite()) {
    console.log(tableLine([...cellsOf(row), verdictOf(row)]));
    rows.push(row);
  }
  console.log(`\nThis suite took ${Math.round(process.uptime())} s.`);
  if (values.write) writePage(join(REPOSITORY, "docs"), name, rows);
}
