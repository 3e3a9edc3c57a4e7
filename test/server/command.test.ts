import { expect, test, vi } from "vitest";
import { scratchProject } from "../support/scratch.js";
import { clientOf, runOf, S } from "../support/served.js";

const SERVE = ["serve", "--port", "0"];

function project() {
  return scratchProject({
    "spec/app.agent.yaml": `version: 1
functions: { wait: { description: Waits., returns: string } }
agents: { a: { instruction: Wait., model: openai/m, tools: [wait] } }
`,
    "spec/app.handlers.ts": `export default {
  wait: () => new Promise((done) => {
    process.once("SIGTERM", () => setImmediate(done, "finished"));
    console.error("waiting");
  }),
};
`,
    "spec/team/other.agent.yaml": "version: 1\nagents: { b: { instruction: Greet., model: openai/m } }\n",
    "script.yaml": "a: [{ call: wait }, { echo: true }]\n",
  }).build();
}

async function start(folder) {
  const started = folder.start([...SERVE, "--script", "script.yaml"], { ADK_GEN_TOKEN: "secret" });
  const { output } = started;
  await vi.waitFor(() => expect(output.stdout, output.stderr).toMatch(/^http:\/\/127\.0\.0\.1:\d+\n$/), 30_000);
  return { ...started, ...clientOf(output.stdout.trim(), { authorization: "Bearer secret" }) };
}

test("serves every spec behind ADK_GEN_TOKEN, finishes a run after SIGTERM, and still has it after a restart", async () => {
  const folder = project();
  const { child, output, exited, get, post } = await start(folder);
  expect((await get("/list-apps")).body).toEqual(["app", "other"]);
  expect((await get("/list-apps", { authorization: "" })).status).toBe(401);

  await post(S);
  const running = post("/run", runOf("Hi"));
  await vi.waitFor(() => expect(output.stderr).toContain("waiting"), 30_000);
  child.kill("SIGTERM");
  expect((await running).body.at(-1).content.parts).toEqual([{ text: '{"result":"finished"}' }]);
  expect(await exited).toBe(0);

  const restarted = await start(folder);
  expect((await restarted.get(S)).body.events.slice(1)).toEqual((await running).body);
});

test("refuses a stale module", () => {
  const stale = project();
  stale.edit("spec/team/other.agent.yaml", "Greet.", "Wave.");
  expect(stale.adk(SERVE)).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("other.ts is stale"),
  });
});

test.each([
  [["--host", "0.0.0.0"], "ADK_GEN_TOKEN"],
  [["--port", "65536"], "--port"],
])("refuses %j", (args, named) => {
  const refused = scratchProject().adk(["serve", ...args], { env: { ADK_GEN_TOKEN: "" } });
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining(named) });
});
