import { expect, test, vi } from "vitest";
import { sdksOf } from "../../cli/bundle/sdks.js";
import { builtProject } from "../support/built-project.js";
import { events, json, listening } from "../support/loopback.js";
import { PAGE } from "../support/strict/rules.js";
import { STRICT } from "../support/strict-providers.js";

const SPEC = "spec/desk.agent.yaml";
const DESK = `version: 1
models:
  main:
    provider: anthropic
    name: { from_env: DESK_MODEL, default: usual }
    base_url: { from_env: DESK_URL }
    headers: { X-Team: { from_env: DESK_TEAM } }
    retries: 0
    fallback: [backup]
  backup:
    provider: gemini
    name: spare
    base_url: { from_env: BACKUP_URL }
    price: { input: 1000, output: 2000 }
agents:
  desk: { model: main, instruction: Help., tools: [web_search] }
tests:
  - { name: answers, turns: [{ user: Tide?, expect: { text: { contains: [noon] } } }] }
`;
const USED = "7 tokens in, 5 out, 1 model call, cost 0.017";

async function desk() {
  const { body, end } = STRICT.gemini.stream({
    text: "At noon.",
    searches: true,
    calls: [],
    isCapped: false,
    tokens: 7,
  });
  const backup = await listening(events([...body, ...end]));
  const project = builtProject({ [SPEC]: DESK, "script.yaml": "desk: [{ text: Scripted. }]" });
  const finish = async (args: string[], env = {}) => {
    const { exited, output } = project.start(args, { BACKUP_URL: backup.url, ...env });
    return { status: await exited, ...output };
  };
  return { project, backup, finish };
}

test("a spec's model reads its variables, falls back with no header of its own, and run shows sources and cost", async () => {
  const { project, backup, finish } = await desk();
  const main = await listening(json({ error: { message: "Down." } }, 503));
  const { stdout, stderr } = await finish(["run", SPEC, "Tide?"], {
    DESK_URL: main.url,
    DESK_TEAM: "harbour",
    DESK_MODEL: "chosen",
  });
  expect(stdout).toBe(`At noon.\n  source: ${PAGE.title} ${PAGE.url}\n`);
  expect(stderr).toContain(USED);
  expect(main.requests).toMatchObject([{ headers: { "x-team": "harbour" }, body: { model: "chosen" } }]);
  expect(backup.requests[0].headers["x-team"]).toBeUndefined();
  const grants = project.read("generated/desk.grants.md");
  expect(grants).toContain("the model `gemini/spare` at `$BACKUP_URL`, as a fallback");
  expect(grants).toContain(
    "the header `X-Team`, from the host's `DESK_TEAM`, to the model `anthropic/$DESK_MODEL` (by default `usual`)",
  );
});

test("a variable that is unset or blank stops only a run that needs its model", async () => {
  const { finish } = await desk();
  expect(await finish(["run", SPEC, "Tide?"], { DESK_URL: " " })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('the model "main" needs the environment variable DESK_URL, which is empty'),
  });
  expect((await finish(["run", SPEC, "Tide?", "--script", "script.yaml"])).stdout).toBe("Scripted.\n");
  const { status, stdout } = await finish(["test", "--model", "backup"]);
  expect(status).toBe(0);
  expect(stdout).toContain(`ms, ${USED})\n\n1 passed, 0 failed\n${USED}\n`);
});

test.each(["serve", "dev"])("%s takes --model, and sends sources and cost in ADK's fields", async (command) => {
  const { project, backup, finish } = await desk();
  const { output } = project.start([command, "--port", "0", "--model", "backup"], { BACKUP_URL: backup.url });
  await vi.waitFor(() => expect(output.stdout).toMatch(/^http.*\n/), 30_000);
  const post = async (path: string, body: object) => {
    const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    return (await fetch(new URL(path, output.stdout.trim()), init)).json();
  };
  await post("/apps/desk/users/u/sessions/s", {});
  const newMessage = { role: "user", parts: [{ text: "Tide?" }] };
  const [event] = await post("/run", { appName: "desk", userId: "u", sessionId: "s", newMessage });
  expect(event.groundingMetadata).toEqual({ groundingChunks: [{ web: { uri: PAGE.url, title: PAGE.title } }] });
  expect(event.customMetadata).toEqual({ cost: 0.017 });
  expect(event.usageMetadata).toEqual({ promptTokenCount: 7, candidatesTokenCount: 5, totalTokenCount: 12 });
  const copy = await post("/apps/desk/users/u/sessions", { events: [event] });
  expect(copy.events[0].groundingMetadata).toEqual(event.groundingMetadata);
  expect((await finish([command, "--model", "backup", "--script", "script.yaml"])).status).toBe(2);
});

test("a bundle carries the SDK of each fallback", () => {
  const models = {
    main: { provider: "openai", name: "m", fallback: ["backup"] },
    backup: { provider: "gemini", name: "m", fallback: ["anthropic/m"] },
  };
  const agents = { a: { kind: "model", model: "main" } };
  expect(sdksOf([{ name: "app", models, agents }])).toEqual(["openai", "@google/genai", "@anthropic-ai/sdk"]);
});
