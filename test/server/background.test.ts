import { InMemoryStore } from "adk-gen";
import { createHandler, listen } from "adk-gen/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { runnerOf, tool } from "../support/agents.js";
import { slowTool, stepping } from "../support/durable.js";
import { AS_USER, answerTo, clientOf, framesOf, runOf, S, SESSIONS, served } from "../support/served.js";
import { newDatabase, openAt } from "../support/stores.js";

const R = `${S}/runs/r`;
const START = runOf("Go", { runId: "r", background: true });

const agentWith = (slow) => stepping("a", [["quick"], ["slow"]], { tools: [tool("quick", () => "quick"), slow] });
const textIn = (events) => events.at(-1).content.parts[0].text;
const ids = (events) => events.map(({ id }) => id);

async function replicaOf(agent, store, options = {}) {
  const listener = await listen(createHandler({ runners: [runnerOf(agent, store)], ...options }), { port: 0 });
  onTestFinished(() => listener.close(0));
  return { ...listener, ...clientOf(listener.url) };
}

/** Two servers on one SQLite file. */
async function replicas(slow, options = {}) {
  const file = await newDatabase("sqlite");
  const one = await served(agentWith(slow), options, await openAt(file));
  return { one, two: await replicaOf(agentWith(slow), await openAt(file), options) };
}

const statusOn = async (server, path = R) => (await server.get(path)).body.status;
const reaches = (server, status) => vi.waitFor(async () => expect(await statusOn(server)).toBe(status), 20_000);

test("a background run gets 202, and another replica tells its status and streams its events", async () => {
  const slow = slowTool("slow");
  const { one, two } = await replicas(slow);
  const { status, body } = await one.post("/run", runOf("Go", { background: true }));
  const path = `${S}/runs/${body.runId}`;
  await slow.started();
  expect([status, await statusOn(two, path), (await two.get(`${S}/runs`)).body]).toEqual([202, "running", [body]]);

  const following = two.get(`${path}/events`);
  slow.finish();
  const { body: events } = await following;
  expect([events.length, textIn(events)]).toEqual([5, '["quick","slow"]']);
  expect([await statusOn(two, path), (await two.get(`${S}/runs`)).body]).toEqual(["done", []]);
});

test("a client that reconnects after each frame, to either replica, gets each event once, and then 204", async () => {
  const slow = slowTool("slow");
  const { one, two } = await replicas(slow);
  await one.post("/run", START);
  const seen = [];
  for (;;) {
    if (seen.length === 3) slow.finish();
    const headers = seen.length > 0 ? { "last-event-id": seen.at(-1) } : {};
    const response = await fetch(`${[one, two][seen.length % 2].url}${R}/events`, { headers });
    if (response.status === 204) break;
    let text = "";
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
      text += piece;
      if (text.includes("\n\n")) break;
    }
    seen.push(text.match(/^id: (.*)/m)[1]);
    expect(seen.at(-1)).toBe(framesOf(text.slice(0, text.indexOf("\n\n")))[0].id);
  }
  expect([seen.length, seen]).toEqual([5, ids((await two.get(`${R}/events`)).body)]);
});

test("a request with a runId can be sent again when its connection breaks", async () => {
  const slow = slowTool("slow");
  const { one, two } = await replicas(slow);
  const request = runOf("Go", { runId: "r" });
  const client = new AbortController();
  await fetch(`${one.url}/run_sse`, { method: "POST", body: JSON.stringify(request), signal: client.signal });
  await slow.started();
  client.abort();
  const again = two.post("/run", request);
  slow.finish();
  const { body } = await again;
  expect([body.length, textIn(body), slow.calls.length]).toEqual([5, '["quick","slow"]', 1]);
  expect((await one.post("/run", request)).body).toEqual(body);
});

test("another replica cancels a run, and its followers are told", async () => {
  const slow = slowTool("slow");
  const { one, two } = await replicas(slow);
  await one.post("/run", START);
  await slow.started();
  const following = [one, two].map((server) => server.get(`${R}/events`));
  expect((await two.send("DELETE", R)).body).toEqual({ status: "cancelled" });
  for (const { body } of await Promise.all(following)) expect(body.at(-1).error).toContain("cancelled");
  expect([slow.calls[0].signal.aborted, one.errors]).toEqual([true, []]);
});

test("a paused run goes on in the background from an answer to another replica", async () => {
  const slow = slowTool("slow", { approval: "always" });
  const { one, two } = await replicas(slow);
  await one.post("/run", START);
  const { body: before } = await two.get(`${R}/events`);
  expect(await statusOn(two)).toBe("paused");

  const answered = await two.post("/run", { ...answerTo(before, { confirmed: true }), background: true });
  expect([answered.status, answered.body]).toEqual([202, { runId: "r" }]);
  slow.finish();
  const { body: after } = await one.get(`${R}/events?after=${before.at(-1).id}`);
  expect([after.length, textIn(after), await statusOn(one)]).toEqual([2, '["quick","slow"]', "done"]);
});

test.each([
  ["GET", `${S}/runs/none`, 404],
  ["DELETE", `${S}/runs/none`, 404],
  ["GET", `${S}/runs/none/events`, 404],
  ["GET", `${SESSIONS}/none/runs/r`, 404],
  ["GET", `${R}/events?after=none`, 400],
  ["POST", "/run", 400, runOf("Go", { runId: "" })],
  ["POST", "/run", 400, runOf("Go", { background: "yes" })],
  ["POST", "/run", 404, runOf("Go", { background: true, sessionId: "none" })],
])("%s %s gets %i, and stores nothing", async (method, path, status, body) => {
  const server = await served(stepping("a", []));
  await server.post("/run", runOf("Go", { runId: "r" }));
  const before = await server.runner.events();
  expect((await server.send(method, path, body)).status).toBe(status);
  expect([await server.runner.events(), (await server.get(SESSIONS)).body.length]).toEqual([before, 1]);
});

test.each([{ runs: 1 }, { runsPerUser: 1 }])("a background run counts against %j until it ends", async (limits) => {
  const slow = slowTool("slow");
  const server = await served(agentWith(slow), { ...AS_USER, limits });
  await server.post(`${SESSIONS}/other`);
  const next = { ...START, sessionId: "other" };
  await server.post("/run", START);
  const refused = await server.post("/run", next);
  expect([refused.status, refused.headers["retry-after"]]).toEqual([429, expect.any(String)]);

  const following = server.get(`${R}/events`);
  slow.finish();
  expect((await following).status).toBe(200);
  await vi.waitFor(async () => expect((await server.post("/run", next)).status).toBe(202));
});

test("a request may be repeated any number of times, at the limit too, on either replica", async () => {
  const { one, two } = await replicas(slowTool("slow"), { ...AS_USER, limits: { runsPerUser: 2 } });
  await one.post(`${SESSIONS}/other`);
  for (const server of [one, one, one, two, two, two, two])
    expect(await server.post("/run", START)).toMatchObject({ status: 202, body: { runId: "r" } });
  expect((await one.post("/run", { ...START, sessionId: "other" })).status).toBe(202);
  expect((await one.post("/run", START)).status).toBe(202);
});

test("a server that closes hands its run over, and the next goes on with it, with the locals of its option", async () => {
  const [slow, store] = [slowTool("slow"), new InMemoryStore()];
  const whose = tool("whose", (_, { locals }) => locals.owner);
  const agent = () => stepping("a", [["slow"], ["whose"]], { tools: [slow, whose] });
  const first = await served(agent(), {}, store);
  await first.post("/run", START);
  await slow.started();
  const closed = first.close(60_000);
  slow.finish();
  await closed;
  expect(await first.runner.results()).toEqual([{ result: "slow" }]);

  const second = await replicaOf(agent(), store, { locals: ({ userId }) => ({ owner: userId }) });
  await reaches(second, "done");
  expect([textIn((await second.get(`${R}/events`)).body), first.errors]).toEqual(['["slow","u"]', []]);
});

test("a background run's failure is logged once, and is its stream's last frame", async () => {
  const server = await served(stepping("a", [["x"], ["x"]], { limits: { tokens: 5 } }));
  await server.post("/run", START);
  await reaches(server, "failed");
  const response = await fetch(`${server.url}${R}/events`);
  const text = await response.text();
  const last = [...text.matchAll(/^id: (.*)/gm)].at(-1)[1];
  expect((await server.get(`${R}/events`, { "last-event-id": last })).status).toBe(204);
  expect(framesOf(text).at(-1).error).toContain(last);
  expect(server.errors).toMatchObject([{ id: last, error: { message: expect.stringContaining("its limit is 5") } }]);
});

test("a streamed background run that fails after its client has left is logged", async () => {
  const slow = slowTool("slow");
  const afterAgent = [() => Promise.reject(new Error("no luck"))];
  const server = await served(stepping("a", [["slow"]], { tools: [slow], hooks: { afterAgent } }));
  const client = new AbortController();
  await fetch(`${server.url}/run_sse`, { method: "POST", body: JSON.stringify(START), signal: client.signal });
  await slow.started();
  client.abort();
  await server.get(R);
  slow.finish();
  await reaches(server, "failed");
  expect(server.errors).toMatchObject([{ error: { message: expect.stringContaining("no luck") } }]);
});

test("what a tool threw in a background run is logged once, under the id that its followers are given", async () => {
  const look = tool("look", () => Promise.reject(new Error("table ledger is locked")));
  const server = await served(stepping("a", [["look"]], { tools: [look] }), AS_USER);
  await server.post("/run", START);
  await server.get(`${R}/events`);
  const { body: events } = await server.get(`${R}/events`);
  const { id, response } = events[1].content.parts[0].functionResponse;
  expect(response.error).toContain(`under the id ${id}`);
  expect(server.errors).toMatchObject([{ id, error: { message: "the call of look failed: table ledger is locked" } }]);
});

test("a background request whose session stays busy gets 409, and is not stored", async () => {
  const slow = slowTool("slow");
  const server = await served(agentWith(slow));
  await server.post("/run", START);
  await slow.started();
  vi.useFakeTimers({ toFake: ["setTimeout"], shouldAdvanceTime: true });
  const clock = setInterval(() => vi.advanceTimersByTime(1000), 5);
  onTestFinished(() => {
    clearInterval(clock);
    vi.useRealTimers();
  });
  const next = await server.post("/run", { ...START, runId: "next" });
  expect([next.status, next.headers["retry-after"]]).toEqual([409, "5"]);
  expect([await statusOn(server), (await server.get(`${S}/runs/next`)).status]).toEqual(["running", 404]);
});
