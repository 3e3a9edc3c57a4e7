import { availableParallelism, cpus } from "node:os";
import { HEADING, renderRow, type Suite } from "./report.js";

const SUITES: Readonly<Record<string, () => Promise<{ suite: Suite }>>> = {
  build: () => import("./suites/build.js"),
  runtime: () => import("./suites/runtime.js"),
  models: () => import("./suites/models.js"),
  dev: () => import("./suites/dev.js"),
  python: () => import("./suites/python.js"),
  "python-data": () => import("./suites/python-data.js"),
  "python-peers": () => import("./suites/python-peers.js"),
  testing: () => import("./suites/testing.js"),
  server: () => import("./suites/server.js"),
  scale: () => import("./suites/scale.js"),
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
console.log(`Node ${process.version} on ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of wanted) {
  const load = SUITES[name];
  if (!load) throw new Error(`there is no suite "${name}"; the suites are ${Object.keys(SUITES).join(", ")}`);
  console.log(`\n### ${name}\n\n${HEADING}`);
  for await (const row of (await load()).suite()) console.log(renderRow(row));
}
