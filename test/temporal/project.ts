import { expect } from "vitest";
import { stringify } from "yaml";
import { type Folder, scratchProject } from "../support/scratch.js";
import { clientOf, runOf } from "../support/served.js";
import { until } from "./services.js";

/** Each call notes itself in `effects`. One of `middle` then waits for the file `open`, and fails if that says so. */
const HANDLERS = `
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const note = (name, { sessionId, functionCallId: id, locals }) =>
  appendFileSync("effects", JSON.stringify({ name, sessionId, id, pid: process.pid, token: locals.token }) + "\\n");

export default {
  first: (_, ctx) => (note("first", ctx), "PRIVATE result"),
  async middle(_, ctx) {
    note("middle", ctx);
    while (!existsSync("open")) await sleep(20, undefined, { signal: ctx.signal });
    if (readFileSync("open", "utf8") === "fail") throw new Error("PRIVATE error");
    return "PRIVATE result";
  },
  last: (_, ctx) => (note("last", ctx), "PRIVATE result"),
};`;

/** An app that calls `first`, `middle` and `last`. `middle` has these keys. */
export function stepsProject(middle: object = {}, files = {}) {
  const step = { description: "A step.", returns: "string" };
  const spec = {
    version: 1,
    root: "job",
    functions: { first: step, middle: { ...step, ...middle }, last: step },
    agents: {
      job: { sequence: ["one", "two", "three"] },
      one: { call: "first" },
      two: { call: "middle" },
      three: { call: "last" },
    },
  };
  const own = { "spec/app.agent.yaml": stringify(spec), "spec/app.handlers.ts": HANDLERS };
  return scratchProject({ ...own, "locals.json": '{ "token": "PRIVATE token" }', ...files }).build();
}

/** Starts servers and workers in a project, or in its bundle. */
export function fleetIn(folder: Folder, { temporal, store, taskQueue }, serveCommand = ["serve"]) {
  const options = ["--temporal", temporal.address, "--store", store, "--task-queue", taskQueue];
  const start = async (args: string[], env) => {
    const started = folder.start(args, env);
    await until(() => started.output.stdout.endsWith("\n") || started.child.exitCode !== null);
    expect(started.child.exitCode, started.output.stderr).toBeNull();
    return started;
  };
  const effects = (sessionId?: string) =>
    (folder.has("effects") ? folder.read("effects") : "")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((effect) => sessionId === undefined || effect.sessionId === sessionId);
  return {
    effects,
    names: (sessionId = "s") => effects(sessionId).map(({ name }) => name),
    inMiddle: (sessionId = "s") => until(() => effects(sessionId).find(({ name }) => name === "middle")),
    open: (text = "") => folder.write({ open: text }),
    worker: (args: string[] = [], env = {}) => start(["worker", ...options, ...args], env),
    async serve(env = {}) {
      const started = await start([...serveCommand, "--port", "0", ...options], env);
      return { ...started, ...runsAt(started.output.stdout.trim()) };
    },
  };
}

/** Each session has one run, whose id is `r`. */
function runsAt(url: string) {
  const { get, post, send } = clientOf(url);
  const session = (id: string) => `/apps/app/users/u/sessions/${id}`;
  const status = async (id = "s") => (await get(`${session(id)}/runs/r`)).body.status;
  const submit = (sessionId = "s", parts: string | object[] = "PRIVATE message") =>
    post("/run", runOf(parts, { sessionId, runId: "r", background: true }));
  return {
    status,
    submit,
    create: (id = "s") => post(session(id), {}),
    async begin(id = "s") {
      await post(session(id), {});
      expect(await submit(id)).toMatchObject({ status: 202, body: { runId: "r" } });
    },
    stopped: (id = "s") => until(() => status(id).then((found) => found !== "running" && found)),
    follow: async (id = "s") => (await get(`${session(id)}/runs/r/events`)).body,
    events: async (id = "s") => (await get(session(id))).body.events,
    cancel: async (id = "s") => (await send("DELETE", `${session(id)}/runs/r`)).body,
  };
}
