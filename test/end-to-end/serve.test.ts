import { expect, test, vi } from "vitest";
import { builtProject } from "../support/built-project.js";
import { loopback } from "../support/loopback.js";
import { scratchProject } from "../support/scratch.js";
import { clientOf, runOf, S, SESSIONS } from "../support/served.js";

const SERVE = ["serve", "--port", "0"];

function project() {
  return builtProject({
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
  });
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

test.each(["serve", "dev"])(
  "%s logs what a handler leaves uncaught, and goes on, also with no stdout or stderr",
  async (command) => {
    const folder = builtProject({
      "spec/app.agent.yaml": `version: 1
functions: { stray: { description: Strays., returns: string } }
agents: { a: { instruction: Go., model: openai/m, tools: [stray] } }
`,
      "spec/app.handlers.ts": `import { EventEmitter } from "node:events";
export default {
  stray() {
    console.log("called");
    Promise.reject(new Error("in a promise"));
    Promise.reject({ message: "in an object" });
    setTimeout(() => { throw "in a timer"; });
    setTimeout(() => { throw null; });
    setTimeout(() => new EventEmitter().emit("error", new Error("in an emitter")));
    return new Promise((done) => setTimeout(done, 20, "finished"));
  },
};
`,
      "script.yaml": "a: [{ call: stray }, { echo: true }]\n",
    });
    const { child, output } = folder.start([command, "--port", "0", "--store", "memory", "--script", "script.yaml"]);
    const { post } = clientOf(await vi.waitUntil(() => /(http:\S+)\n/.exec(output.stdout)?.[1], 30_000));
    const turn = async () => {
      const sessionId = (await post(SESSIONS)).body.id;
      return (await post("/run", runOf("Hi", { sessionId }))).body.at(-1).content.parts[0].text;
    };
    expect(await turn()).toBe('{"result":"finished"}');
    const logged = /Error: in a promise\n +at .*app\.handlers.*in an object.*in a timer.*null.*in an emitter/s;
    await vi.waitFor(() => expect(output.stderr).toMatch(logged));
    child.stdout.destroy();
    child.stderr.destroy();
    expect([await turn(), await turn()]).toEqual(Array(2).fill('{"result":"finished"}'));
  },
);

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
  [["--host", "0.0.0.0"], undefined, "so set ADK_GEN_TOKEN to a secret"],
  [["--port", "65536"], undefined, "--port"],
  [[], "", "ADK_GEN_TOKEN is set but empty"],
  [[], " \n", "ADK_GEN_TOKEN is set but empty"],
  [[], "secret\n", "ADK_GEN_TOKEN must be printable ASCII"],
])("refuses %j with the token %j", (args, token, named) => {
  const refused = scratchProject().adk(["serve", ...args], { env: { ADK_GEN_TOKEN: token } });
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining(named) });
});

test.each(["serve", "dev"])("%s names --port when its port is in use", async (command) => {
  const { port } = new URL((await loopback()).url);
  const { output, exited } = project().start([command, "--port", port, "--store", "memory"]);
  expect(await exited).toBe(1);
  expect(output.stderr).toContain(`error: the port ${port} is in use; choose another with --port\n`);
});

test("says at its start that it has no token, and which models cannot be called", async () => {
  const folder = builtProject({
    "spec/app.agent.yaml": `version: 1
models:
  main: { provider: openai, name: m, fallback: [gateway, unnamed, ollama/m, gemini/m] }
  gateway: { provider: openai, name: m, base_url: { from_env: GATEWAY_URL } }
  unnamed: { provider: ollama, name: { from_env: UNSET_MODEL } }
agents: { a: { instruction: Go., model: main } }
`,
    "script.yaml": "a: [{ text: Hi }]\n",
  });
  const stderrOf = async (args: string[], more = {}) => {
    const env = { OPENAI_API_KEY: " ", GEMINI_API_KEY: "set", GATEWAY_URL: "gateway/v1", ...more };
    const { child, output, exited } = folder.start([...SERVE, "--store", "memory", ...args], env);
    await vi.waitUntil(() => output.stdout, 30_000);
    child.kill("SIGTERM");
    await exited;
    return output.stderr.split("\n").filter((line) => /^(warning|ADK_GEN_TOKEN)/.test(line));
  };
  expect(await stderrOf([])).toEqual([
    "ADK_GEN_TOKEN is not set, so any program on this machine may call, as any user.",
    "warning: the model openai/m needs a key; set OPENAI_API_KEY",
    'warning: the model "gateway" cannot be called: its address, in GATEWAY_URL, must be a URL that starts with http:// or https://',
    'warning: the model "unnamed" needs the environment variable UNSET_MODEL, which is not set',
  ]);
  for (const args of [
    ["--script", "script.yaml"],
    ["--model", "gemini/m"],
  ])
    expect(await stderrOf(args, { ADK_GEN_TOKEN: "secret" })).toEqual([]);
});

test.each(["serve", "dev"])("%s gives every run the locals of --locals", async (command) => {
  const folder = project();
  folder.write({
    "spec/app.handlers.ts": "export default { wait: (_, ctx) => ctx.locals.plan };",
    "locals.json": '{"plan":"gold"}',
  });
  const { output } = folder.start([command, "--port", "0", "--script", "script.yaml", "--locals", "locals.json"]);
  const { post } = clientOf(await vi.waitUntil(() => output.stdout.trim(), 30_000));
  await post(S);
  expect((await post("/run", runOf("Go"))).body.at(-1).content.parts).toEqual([{ text: '{"result":"gold"}' }]);
});

test.each([
  ["SIGKILL", /it is not known whether this call took effect/],
  ["SIGTERM", /^{"result":"finished"}$/],
])("after %s, the next serve goes on with a background run, and with its script", async (signal, answer) => {
  const folder = project();
  const first = await start(folder);
  await first.post(S);
  expect((await first.post("/run", runOf("Hi", { runId: "r", background: true }))).status).toBe(202);
  await vi.waitFor(() => expect(first.output.stderr).toContain("waiting"), 30_000);
  first.child.kill(signal);
  await first.exited;

  const second = await start(folder);
  const { body: events } = await second.get(`${S}/runs/r/events`);
  expect(events.at(-1).content.parts[0].text).toMatch(answer);
  expect([events.length, second.output.stderr.includes("waiting")]).toEqual([3, false]);
});
