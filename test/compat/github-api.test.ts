import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { scratchProject } from "../support/scratch.js";

// The package is large, so it is installed with the benchmark's.
const openapi = packageFile("bench/node_modules/@octokit/openapi/generated/api.github.com.json");

test.runIf(existsSync(openapi))(
  "all of GitHub's API builds with no diagnostic, and passes the compiler",
  () => {
    const spec = {
      version: 1,
      apis: { github: { openapi, operations: ["*"] } },
      sandboxes: { js: { engine: "quickjs", functions: ["github"] } },
      agents: { main: { model: "openai/m", instruction: "Help.", tools: ["js"] } },
    };
    const project = scratchProject({ "spec/app.agent.yaml": JSON.stringify(spec) });
    expect(project.adk(["build"])).toMatchObject({ status: 0, stderr: "" });
    expect(project.read("generated/app.grants.md").match(/^\| call /gm).length).toBeGreaterThan(1000);
    expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
  },
  120_000,
);
