import { readFileSync, symlinkSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { InMemoryStore, Runner } from "adk-gen";
import { agentActivities, compileWorkflow, startWorker, temporalQueue } from "adk-gen/temporal";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { runnerOf, SESSION, tool } from "../support/agents.js";
import { GO, RUN, slowTool, stepping } from "../support/durable.js";
import { scratchProject } from "../support/scratch.js";
import { freePort } from "../support/server-process.js";
import { openAt } from "../support/stores.js";
import { historyOf, temporalView, until, useServices } from "./services.js";

const services = useServices();
const place = () => ({ address: services.temporal.address, taskQueue: services.taskQueue });
const view = () => temporalView(services.temporal.address, services.taskQueue);
const logger = new DefaultLogger("ERROR");
let workflowCode: string;

beforeAll(async () => {
  Runtime.install({ logger });
  workflowCode = await compileWorkflow();
});

async function workerOf(agent, options = {}) {
  const runner = runnerOf(agent, await openAt(services.store));
  const errors = [];
  const onError = (error) => errors.push(error.message);
  const worker = await startWorker({ ...place(), runners: [runner], workflowCode, onError, ...options });
  onTestFinished(() => worker.close(0));
  return { ...worker, runner, errors };
}

async function frontOf(agent, store?) {
  const queue = await temporalQueue(place());
  const runner = new Runner({ appName: "app", agent, store: store ?? (await openAt(services.store)), queue });
  onTestFinished(() => runner.close().then(queue.close));
  return runner;
}

test("a worker whose locals fail, or that lacks the app, leaves the run to be retried, and tells Temporal no cause", async () => {
  const agent = stepping("main", [["who"]], { tools: [tool("who", (_, { locals }) => locals.name)] });
  const front = await frontOf(agent);
  await front.start(GO);
  const stranger = await workerOf(agent, { runners: [] });
  await until(() => stranger.errors.length > 0);
  await stranger.close();
  expect(stranger.errors[0]).toBe('this worker has no app "app", so it leaves the run');

  const failures = [new Error("PRIVATE vault is sealed")];
  const locals = ({ userId }) => (failures.length > 0 ? Promise.reject(failures.pop()) : { name: userId });
  const { errors } = await workerOf(agent, { locals });
  expect((await front.ask({ ...GO, background: true })).text).toBe('["u"]');
  expect(errors).toEqual(["PRIVATE vault is sealed"]);
  const [workflow] = await view().workflows(1);
  expect(await workflow.result()).toBe("done");
  const history = await historyOf(workflow);
  expect(history).toContain("the worker could not go on with the run");
  expect(history).not.toContain("PRIVATE");
});

test("a call that outlasts the grace is not made again, and the model is told that its outcome is unknown", async () => {
  const pay = slowTool("pay");
  const agent = stepping("main", [["pay"]], { tools: [pay] });
  const [front, leaving] = await Promise.all([frontOf(agent), workerOf(agent)]);
  await front.start(GO);
  await pay.started();
  await leaving.close(10);
  await workerOf(agent);
  expect((await front.ask({ ...GO, background: true })).text).toContain(
    "it is not known whether this call took effect",
  );
  expect(pay.calls).toHaveLength(1);
});

test("a worker finishes a run whose workflow is terminated", async () => {
  const pay = slowTool("pay");
  const activity = tool("activity", () => void signals.push(Context.current().cancellationSignal));
  const signals = [];
  const agent = stepping("main", [["activity"], ["pay"]], { tools: [activity, pay] });
  const [front] = await Promise.all([frontOf(agent), workerOf(agent)]);
  await front.start(GO);
  await pay.started();
  const [workflow] = await view().workflows(1);
  await workflow.terminate();
  await until(() => signals[0].aborted);
  pay.finish();
  expect((await front.ask({ ...GO, background: true })).text).toMatch(/,"pay"]$/);
});

test("a worker says so when its store lacks a run", async () => {
  const agent = stepping("main", []);
  const [front, { errors }] = await Promise.all([frontOf(agent, new InMemoryStore()), workerOf(agent)]);
  await front.start(GO);
  expect(await until(() => errors[0])).toContain("its server has another store");
});

test("sessions that share a run's id, however long the ids, have a workflow each", async () => {
  const agent = stepping("main", []);
  const front = await frontOf(agent);
  const requests = ["a", "b"].map((end) => ({ ...GO, sessionId: "é".repeat(500) + end, runId: "é".repeat(512) }));
  for (const request of requests) await front.start(request);
  await workerOf(agent);
  for (const request of requests) expect((await front.ask({ ...request, background: true })).status).toBe("done");
});

test("a queue that is closed while Temporal is out of reach first gives each request its error", async () => {
  const queue = await temporalQueue({ address: `127.0.0.1:${await freePort()}` });
  const added = queue.add({ appName: "app", ...RUN }, 0).catch((error) => error);
  await queue.close();
  expect(await Promise.race([added, setImmediate()])).toMatchObject({ kind: "io", code: "unavailable" });
});

describe("a workflow of one's own", () => {
  let code: string;
  beforeAll(async () => {
    ({ code } = await bundleWorkflowCode({ workflowsPath: packageFile("test/temporal/own-workflows.ts"), logger }));
  });

  /** Runs a Temporal worker of one's own. What it gives stops that worker. */
  async function ownWorker(agent) {
    const runner = runnerOf(agent, await openAt(services.store));
    const connection = await NativeConnection.connect({ address: services.temporal.address });
    const activities = await agentActivities({ runners: [runner] });
    const { taskQueue } = services;
    const options = { connection, taskQueue, activities, workflowBundle: { code }, maxCachedWorkflows: 0 };
    const worker = await Worker.create({ ...options, maxHeartbeatThrottleInterval: 1000 });
    const stopped = worker.run().finally(() => connection.close());
    const stop = () => (worker.getState() === "RUNNING" && worker.shutdown()) || stopped;
    onTestFinished(stop);
    return { runner, stop };
  }

  const start = (request, workflowId = services.taskQueue) =>
    view().client.workflow.start("askAndApprove", { taskQueue: services.taskQueue, workflowId, args: [request] });
  const REQUEST = { appName: "app", ...SESSION, message: "Go" };

  test("calls an agent, answers its pause, and loses nothing when the worker stops in a call", async () => {
    const pay = slowTool("pay", { approval: true });
    const agent = stepping("main", [["pay"]], { tools: [pay] });
    const first = await ownWorker(agent);
    const workflow = await start(REQUEST);
    await pay.started();
    const stopped = first.stop();
    const { runner } = await ownWorker(agent);
    pay.finish();
    await stopped;
    const [paused, done] = await workflow.result();
    expect(paused).toMatchObject({ status: "paused", pending: [{ name: "pay" }] });
    expect(done).toMatchObject({ status: "done", text: '["pay"]', runId: paused.runId });
    expect(pay.calls).toHaveLength(1);
    const events = await runner.events();
    expect(events.filter(({ content }) => content?.parts[0]?.text === "Go")).toHaveLength(1);
    expect(events.filter(({ actions }) => actions.run?.handOver)).toHaveLength(1);
  });

  test.each(["cancel", "terminate"])("cancels the run on %s, though it does not wait for its activity", async (end) => {
    const wait = slowTool("wait");
    const { runner } = await ownWorker(stepping("main", [["wait"]], { tools: [wait] }));
    const workflow = await start({ ...REQUEST, ...RUN });
    await wait.started();
    await workflow[end]();
    await expect(workflow.result()).rejects.toThrow();
    await until(async () => (await runner.runs.status(RUN)) === "cancelled");
    expect(wait.calls[0].signal.aborted).toBe(true);
  });

  test("is shown the name of an app that the worker lacks, while Temporal tries again", async () => {
    await ownWorker(stepping("main", []));
    const workflow = await start({ ...REQUEST, appName: "ap" });
    const failure = await until(async () => (await workflow.describe()).raw.pendingActivities[0]?.lastFailure);
    expect(failure.message).toBe('this worker has no app "ap", so it leaves the run');
    await workflow.terminate();
  });

  test("is given a failed run or a bad request as a failure that is not retried, without the cause's text", async () => {
    const model = { name: "broken", generateContent: () => expect.fail("PRIVATE cause") };
    const { runner } = await ownWorker(stepping("main", [], { model }));
    const failureOf = async (request, id: string) => {
      const workflow = await start(request, services.taskQueue + id);
      const { cause } = await workflow.result().catch((error) => error);
      expect(await historyOf(workflow)).not.toContain("PRIVATE");
      return cause.cause;
    };
    const failure = await failureOf(REQUEST, "failed");
    const { id, errorMessage } = (await runner.events()).at(-1);
    expect(errorMessage).toContain("PRIVATE cause");
    expect(failure).toMatchObject({ type: "model", nonRetryable: true, message: expect.stringContaining(id) });
    const changes = [
      [{ appName: null }, '"appName" must be text'],
      [{ userId: 7 }, '"userId" must be text'],
      [{ sessionId: "" }, '"sessionId" must be text'],
      [{ message: null }, "either a message or approvals"],
      [{ message: 7 }, "message"],
      [{ message: null, approvals: [null] }, '"approvals" must be a list'],
      [{ state: "on" }, '"state" must be an object'],
      [{ locals: {} }, 'no key "locals"'],
    ] as const;
    const refusals = await Promise.all(
      changes.map(([change], index) => failureOf({ ...REQUEST, ...change }, `${index}`)),
    );
    expect(refusals).toMatchObject(
      changes.map(([, words]) => ({ type: "refused", nonRetryable: true, message: expect.stringContaining(words) })),
    );
  });
});

test("the manual's program and its workflow give what it says", async () => {
  const [program, workflows] = readFileSync(packageFile("docs/temporal.md"), "utf8").match(
    /(?<=^```ts\n).*?(?=^```$)/gms,
  );
  const project = scratchProject({ "fleet.ts": program, "workflows.ts": workflows });
  symlinkSync(packageFile("node_modules/@temporalio"), project.path("node_modules/@temporalio"));
  project.cli = packageFile("node_modules/tsx/dist/cli.mjs");
  const { address, taskQueue } = place();
  const { exited, output } = project.start(["fleet.ts"], { TEMPORAL_ADDRESS: address, DATABASE_URL: services.store });
  const workflowBundle = await bundleWorkflowCode({ workflowsPath: project.path("workflows.ts"), logger });
  expect([await exited, output.stdout], output.stderr).toEqual([0, "The report.\n"]);

  const runner = new Runner({ appName: "reports", agent: stepping("writer", []) });
  await workerOf(runner.agent, { runners: [runner], taskQueue: undefined });
  const connection = await NativeConnection.connect({ address });
  onTestFinished(() => connection.close());
  const own = await Worker.create({ connection, taskQueue, workflowBundle });
  const options = { taskQueue, workflowId: taskQueue, args: ["u1", "s2"] };
  expect(await own.runUntil(view().client.workflow.execute("writeReport", options))).toBe("[]");
});
