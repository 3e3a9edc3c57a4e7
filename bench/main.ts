import { spawnSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { HEADING, renderRow, type Suite } from "./report.js";

const SUITES: Readonly<Record<string, () => Promise<{ suite: Suite }>>> = {
  build: () => import("./suites/build.js"),
  runtime: () => import("./suites/runtime.js"),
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

const RUN_HERE = "--here";
const [first, name = ""] = process.argv.slice(2);

if (first === RUN_HERE) {
  const load = SUITES[name];
  if (!load) throw new Error(`there is no suite "${name}"; the suites are ${Object.keys(SUITES).join(", ")}`);
  console.log(`\n### ${name}\n\n${HEADING}`);
  for await (const row of (await load()).suite()) console.log(renderRow(row));
} else {
  console.log(`Node ${process.version} on ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
  // A process for each suite, so that none pays for another's garbage.
  for (const wanted of first === undefined ? Object.keys(SUITES) : process.argv.slice(2)) {
    const { status } = spawnSync(process.execPath, [...process.execArgv, import.meta.filename, RUN_HERE, wanted], {
      stdio: "inherit",
    });
    if (status !== 0) process.exitCode = 1;
  }
}
