import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { EngineName, LockedPackage } from "adk-gen";
import { CLI, inScratchFolder, timedNode } from "../measure.js";

/** What `adk-gen build` locks for these requirements. */
export function lockPackages(engine: EngineName, requirements: readonly string[]): Promise<LockedPackage[]> {
  return inScratchFolder(async (cwd) => {
    const sandboxes = { python: { engine, clock: true, packages: requirements } };
    const agents = { main: { model: "ollama/none", instruction: "Compute.", tools: ["python"] } };
    mkdirSync(join(cwd, "spec"));
    writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    writeFileSync(join(cwd, "spec/app.agent.yaml"), JSON.stringify({ version: 1, sandboxes, agents }));
    timedNode([CLI, "build"], { cwd });
    const { wheels, releases } = JSON.parse(readFileSync(join(cwd, "spec/app.packages.lock"), "utf8")).sandboxes.python;
    return releases ?? wheels;
  });
}
