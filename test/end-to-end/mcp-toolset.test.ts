import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { builtProject } from "../support/built-project.js";

const FILESYSTEM = packageFile("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

test("a built spec runs its server from the spec's folder, and its tests may name the allowed tools", () => {
  const project = builtProject({
    "spec/data/note.txt": "from the disk",
    "script.yaml": "reader:\n  - calls: [{ call: read_text_file, args: { path: note.txt } }]\n  - text: done\n",
    "spec/app.agent.yaml": `version: 1
mcp:
  files:
    command: ${JSON.stringify(process.execPath)}
    args: [${JSON.stringify(FILESYSTEM)}, { from_env: FOLDER }]
    tools: [read_text_file]
agents:
  reader: { model: openai/any, instruction: Read., tools: [files] }
tests:
  - name: reads
    turns:
      - { user: go, expect: { calls: [{ call: read_text_file }] } }
`,
  });
  const args = ["run", "spec/app.agent.yaml", "go", "--script", "script.yaml", "--store", "memory", "--json"];
  expect(project.adk(args, { env: { FOLDER: "data" } })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("from the disk"),
  });
  expect(project.adk(args).stderr).toContain('"files" needs the environment variable FOLDER');
  project.edit("spec/app.agent.yaml", "call: read_text_file", "call: write_file");
  expect(project.adk(["build"]).stderr).toContain("unknown-tool");
});
