import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { mcpClient } from "../support/mcp-clients.js";
import { scratchDir, scratchProject } from "../support/scratch.js";

const PAGE = readFileSync(packageFile("docs/mcp-server.md"), "utf8");
const [SPEC, ON_STDIO, OVER_HTTP, RESULT] = PAGE.match(/(?<=^```\w+\n).*?(?=^```$)/gms);

function triageProject() {
  const script = JSON.stringify({ triage: [{ text: '{"team":"payments","urgent":true}' }] });
  return scratchProject({ "spec/triage.agent.yaml": SPEC, "script.yaml": script }).build();
}

async function expectResult(place) {
  const { tools, call } = await mcpClient("sdk 1", place);
  expect(tools).toMatchObject([{ name: "triage", outputSchema: { required: ["team", "urgent"] } }]);
  expect(await call({ message: "Cards are charged twice.", session_id: "bug-17" })).toEqual(JSON.parse(RESULT));
}

test("the settings for stdio give the result that is shown", async () => {
  const project = triageProject();
  const server = JSON.parse(ON_STDIO.replaceAll("/my/project", project.dir)).mcpServers.triage;
  await expectResult({ ...server, args: [...server.args, "--script", project.path("script.yaml")], cwd: scratchDir() });
});

test("the settings for HTTP give the result that is shown", async () => {
  const { output } = triageProject().start(["serve", "--port", "0", "--script", "script.yaml"], {
    ADK_GEN_TOKEN: "my-secret",
  });
  await expect.poll(() => output.stdout, { timeout: 30_000 }).toContain("\n");
  await expectResult(JSON.parse(OVER_HTTP.replace("http://127.0.0.1:8000", output.stdout.trim())).mcpServers.triage);
});
