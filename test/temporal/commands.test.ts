import { describe, expect, test } from "vitest";
import { moveAway } from "../support/bundles.js";
import { Folder } from "../support/scratch.js";
import { freePort } from "../support/server-process.js";
import { gatewayTo } from "./gateway.js";
import { fleetIn, stepsProject } from "./project.js";
import { historyOf, temporalView, until, useServices } from "./services.js";

const services = useServices();
const view = () => temporalView(services.temporal.address, services.taskQueue);
const ALL = ["first", "middle", "last"];

test("another worker finishes a killed worker's run, and repeats only the idempotent call that was under way", async () => {
  const fleet = fleetIn(stepsProject({ idempotent: true }), services);
  const [server, ...workers] = await Promise.all([fleet.serve(), fleet.worker(), fleet.worker()]);
  await server.begin();
  const { pid, id } = await fleet.inMiddle();
  const [killed, other] = workers[0].child.pid === pid ? workers : workers.toReversed();
  killed.child.kill("SIGKILL");
  await killed.exited;
  fleet.open();
  expect(await server.follow()).toEqual((await server.events()).filter(({ author }) => author !== "user"));
  expect(await server.status()).toBe("done");
  expect(fleet.effects()).toMatchObject([
    { name: "first", pid },
    { name: "middle", pid, id },
    { name: "middle", pid: other.child.pid, id },
    { name: "last", pid: other.child.pid },
  ]);
});

test("on SIGTERM a worker finishes its call, takes no more runs, and hands over to one with locals of its own", async () => {
  const fleet = fleetIn(stepsProject(), services);
  const [server, leaving] = await Promise.all([fleet.serve(), fleet.worker(["--slots", "1"])]);
  await server.begin();
  await fleet.inMiddle();
  await server.begin("queued");
  leaving.child.kill("SIGTERM");
  await until(() => leaving.output.stderr.includes("Handing the runs over"));
  const staying = await fleet.worker(["--locals", "locals.json"]);
  expect(await fleet.inMiddle("queued")).toMatchObject({ pid: staying.child.pid });
  fleet.open();
  expect(await leaving.exited).toBe(0);
  expect([await server.stopped(), await server.stopped("queued")]).toEqual(["done", "done"]);
  expect(fleet.effects("s").map(({ name, pid, token }) => [name, pid, token])).toEqual([
    ["first", leaving.child.pid, undefined],
    ["middle", leaving.child.pid, undefined],
    ["last", staying.child.pid, "PRIVATE token"],
  ]);
  expect(leaving.output.stderr.trim().split("\n")).toHaveLength(1);
});

test("a pause holds no slot, its answer continues the run, and Temporal is told nothing but ids", async () => {
  const fleet = fleetIn(stepsProject({ approval: "always" }), services);
  const [server, worker] = await Promise.all([
    fleet.serve(),
    fleet.worker(["--slots", "1", "--locals", "locals.json"]),
  ]);
  for (const session of ["s", "failing"]) {
    await server.begin(session);
    expect(await server.stopped(session)).toBe("paused");
  }
  const approve = async (session: string) => {
    const { id, name } = (await server.events(session)).at(-1).content.parts[0].functionCall;
    const answer = [{ functionResponse: { id, name, response: { confirmed: true } } }];
    for (const _ of [1, 2]) expect((await server.submit(session, answer)).status).toBe(202);
    return server.stopped(session);
  };
  fleet.open();
  expect(await approve("s")).toBe("done");
  expect(fleet.names()).toEqual(ALL);
  fleet.open("fail");
  expect(await approve("failing")).toBe("failed");
  await until(() => worker.output.stderr.includes("PRIVATE error"));

  const workflows = await view().workflows(4);
  const results = await Promise.all(workflows.map((workflow) => workflow.result()));
  expect(results.sort()).toEqual(["done", "failed", "paused", "paused"]);
  const histories = (await Promise.all(workflows.map(historyOf))).join();
  expect(histories).toContain('"sessionId":"failing"');
  expect(histories).not.toMatch(/PRIVATE|postgres/);
});

test("a run is cancelled over HTTP or in Temporal, whether it runs or waits for a slot", async () => {
  const fleet = fleetIn(stepsProject(), services);
  const [server] = await Promise.all([fleet.serve(), fleet.worker(["--slots", "1"])]);
  await server.begin();
  await fleet.inMiddle();
  const [running] = await view().workflows(1);
  await server.begin("waiting");
  expect(await server.cancel("waiting")).toEqual({ status: "cancelled" });
  await running.cancel();
  expect(await server.stopped()).toBe("cancelled");

  await server.begin("next");
  await fleet.inMiddle("next");
  expect(await server.cancel("next")).toEqual({ status: "cancelled" });
  expect(["s", "waiting", "next"].map(fleet.names)).toEqual([["first", "middle"], [], ["first", "middle"]]);
  const ends = await Promise.all(
    (await view().workflows(3)).map((one) => one.result().catch(({ cause }) => cause.name)),
  );
  expect(ends.sort()).toEqual(["CancelledFailure", "cancelled", "cancelled"]);
});

test("servers and workers take Temporal's settings for a namespace, mutual TLS and a key, and name what is refused", async () => {
  const { client, workflows } = temporalView(services.temporal.address, services.taskQueue, "agents");
  const workflowExecutionRetentionPeriod = { seconds: 86_400 };
  await client.workflowService.registerNamespace({ namespace: "agents", workflowExecutionRetentionPeriod });
  const gateway = await gatewayTo(services.temporal.address);
  const fleet = fleetIn(stepsProject(), { ...services, temporal: gateway });
  const env = { ...gateway.env, TEMPORAL_NAMESPACE: "agents" };
  const [server] = await Promise.all([fleet.serve(env), fleet.worker([], env)]);
  fleet.open();
  await server.begin();
  expect(await server.stopped()).toBe("done");
  expect(await historyOf((await workflows(1))[0])).not.toContain("PRIVATE");

  await server.create("refused");
  const wrong = Object.entries({ TEMPORAL_API_KEY: "bad key", TEMPORAL_NAMESPACE: "Namespace" });
  const refusals = wrong.map(async ([name, cause]) => {
    const changed = { ...env, [name]: "other" };
    const refused = await fleet.serve(changed);
    expect((await refused.submit("refused")).status).toBe(500);
    await until(() => refused.output.stderr.includes("Temporal"));
    expect(refused.output.stderr).toMatch(new RegExp(`Temporal refused the run: .*${cause}`));
    await expect(fleet.worker([], changed)).rejects.toThrow(new RegExp(`cannot work for Temporal at .*${cause}`));
  });
  await Promise.all(refusals);
  expect(await server.events("refused")).toEqual([]);
});

test("a bundle serves and works with Node alone, if its project depends on Temporal's SDK", async () => {
  const project = stepsProject();
  const { temporal, store } = services;
  const options = ["--temporal", temporal.address, "--store", store];
  expect(project.adk(["bundle"]).status).toBe(0);
  const plain = new Folder(project.dir, project.path("deploy/server.js"));
  const misplaced = plain.adk(["--locals", "locals.json", "worker", ...options]);
  expect(misplaced).toMatchObject({ status: 2, stderr: expect.stringContaining('options go after "worker"') });
  for (const command of [[], ["worker"]]) {
    const lacking = plain.adk([...command, ...options]);
    expect(lacking).toMatchObject({ status: 1, stderr: expect.stringMatching(/^error: this bundle lacks.*again\n$/) });
  }

  project.write({ "package.json": JSON.stringify({ type: "module", dependencies: { "@temporalio/worker": "*" } }) });
  expect(project.adk(["bundle"])).toMatchObject({ status: 0 });
  const fleet = fleetIn(moveAway(project, "deploy"), services, []);
  const [server, worker] = await Promise.all([fleet.serve({ PATH: "" }), fleet.worker([], { PATH: "" })]);
  fleet.open();
  await server.begin();
  expect(await server.stopped()).toBe("done");
  expect(fleet.effects().map(({ pid }) => pid)).toEqual(ALL.map(() => worker.child.pid));
  for (const { child, exited } of [server, worker]) expect([child.kill("SIGTERM"), await exited]).toEqual([true, 0]);
});

test("wrong options and settings are named, and no key is shown", async () => {
  const project = stepsProject({}, { "temporal.toml": '[profile.default]\napi_key = "PRIVATE-key\n' });
  const temporal = `--temporal 127.0.0.1:${await freePort()}`;
  const both = `${temporal} --store sessions.db`;
  const cases = [
    [`serve ${temporal}`, 2, "--temporal needs --store"],
    [`worker ${temporal} --store memory`, 2, "--temporal needs --store"],
    ["serve --task-queue q", 2, "--task-queue needs --temporal"],
    ["serve --temporal http://127.0.0.1 --store sessions.db", 2, "host:port"],
    [`worker ${both} --slots 0`, 2, "--slots takes a number"],
    [`worker ${both}`, 1, "cannot work for Temporal at 127.0.0.1:"],
    [`serve ${both}`, 1, "cannot read Temporal's settings", { TEMPORAL_CONFIG_FILE: "temporal.toml" }],
    [`serve ${both}`, 1, "both a client certificate and its key", { TEMPORAL_TLS_CLIENT_KEY_DATA: "PRIVATE-key" }],
  ] as const;
  for (const [command, status, words, env] of cases) {
    const ran = project.adk(command.split(" "), { env });
    expect(ran, command).toMatchObject({ status, stderr: expect.stringContaining(words) });
    expect(ran.stderr).not.toContain("PRIVATE");
  }
});

describe.each(["temporal", "postgres"] as const)("while %s is down", (name) => {
  test("a request gets 503 and stores nothing, and every run that got 202 ends afterwards", async () => {
    const fleet = fleetIn(stepsProject({ idempotent: true }), services);
    const [server] = await Promise.all([fleet.serve(), fleet.worker(["--slots", "1"])]);
    await server.begin();
    await fleet.inMiddle();
    await server.begin("waiting");
    await server.create("refused");
    await services[name].stop();
    expect(await server.submit("refused")).toMatchObject({ status: 503, headers: { "retry-after": "2" } });
    fleet.open();

    await services[name].start();
    await until(() => server.events("refused"));
    expect(await server.events("refused")).toEqual([]);
    await until(async () => (await server.submit("refused")).status === 202);
    for (const session of ["s", "waiting", "refused"]) expect(await server.stopped(session)).toBe("done");
    expect([fleet.names("waiting"), fleet.names("refused")]).toEqual([ALL, ALL]);
    expect(fleet.names().filter((call) => call !== "middle")).toEqual(["first", "last"]);
    const histories = await Promise.all((await view().workflows(3)).map(historyOf));
    expect(histories.join()).not.toMatch(/PRIVATE|postgres|ECONN/);
  });
});
