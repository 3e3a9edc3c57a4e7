import { expect, test } from "vitest";
import { DOCUMENT, echo, FIRST } from "../apis/echoing-api.js";
import { restServer } from "../apis/harness.js";
import { builtProject } from "../support/built-project.js";

test("a test's locals and the file of --locals reach the API, and a wrong file is not quoted", async () => {
  const { url, seen } = await restServer(echo);
  const project = builtProject({
    "api.json": JSON.stringify(DOCUMENT),
    "script.yaml": "main: [{ call: me }, { echo: true }]",
    "locals.json": '{ "token": "from-json" }',
    "locals.ts": "export default { token: process.env.MINE as string };",
    "broken.json": `{ "token": ${FIRST} }`,
    "spec/app.agent.yaml": `version: 1
apis:
  api: { openapi: ../api.json, base_url: "${url}", operations: [me], headers: { Authorization: { from_locals: token } } }
agents:
  main: { model: openai/m, instruction: Help., tools: [api] }
tests:
  - name: own
    locals: { token: from-test }
    script: { main: [{ text: Hello. }, { call: me }, { echo: true }] }
    turns: [{ user: Hi }, { user: Who?, expect: { text: { contains: "[secret]" } } }]
  - name: given
    script: { main: [{ call: me }, { echo: true }] }
    turns: [{ user: Who? }]
`,
  });
  const run = ["run", "spec/app.agent.yaml", "Who?", "--script", "script.yaml", "--store", "memory", "--locals"];
  for (const args of [
    ["test", "--locals", "locals.json"],
    [...run, "locals.ts"],
  ]) {
    const { exited, output } = project.start(args, { MINE: "from-module" });
    expect(await exited, output.stderr + output.stdout).toBe(0);
  }
  expect(seen.map(({ headers }) => headers.authorization)).toEqual(["from-test", "from-json", "from-module"]);
  for (const wrong of ["broken.json", `{"token":"${FIRST}"}`]) {
    const { status, stderr } = project.adk([...run, wrong]);
    expect([status, stderr.includes("--locals takes a file"), stderr.includes(FIRST)]).toEqual([2, true, false]);
  }
});
