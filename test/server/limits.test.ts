import { once } from "node:events";
import { request } from "node:http";
import { type Llm, modelAgent } from "adk-gen";
import { createHandler } from "adk-gen/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { calls, gate, scripted, tool } from "../support/agents.js";
import { AS_USER, framesOf, OPERATOR, runOf, SESSIONS, served } from "../support/served.js";

const DONE = { text: "Done" };

/** An agent whose tool waits until `finish` opens. `started` gives the tool's signal. */
function waiting() {
  const started = gate<AbortSignal>();
  const finish = gate();
  const wait = tool("wait", (_, { signal }) => {
    started.open(signal);
    return finish.opened;
  });
  return { started, finish, agent: scripted("a", [calls("wait"), DONE], { tools: [wait] }) };
}

/** An agent that streams for ever when it is asked to stream. */
function endless() {
  const seen = { pieces: 0, stopped: gate() };
  const model: Llm = {
    name: "m",
    async *generateContent(_, { stream, signal }) {
      signal.addEventListener("abort", () => seen.stopped.open());
      while (stream && !signal.aborted) {
        seen.pieces++;
        yield { content: { role: "model", parts: [{ text: "x".repeat(2 ** 18) }] }, partial: true };
      }
      yield { content: { role: "model", parts: [DONE] } };
    },
  };
  return { seen, agent: modelAgent({ name: "a", model, instruction: "" }) };
}

function open(url: string, headers = {}) {
  const sent = request(url, { method: "POST", headers, agent: false }).on("error", () => {});
  onTestFinished(() => void sent.destroy());
  return sent;
}

test.each([
  ["is declared too large", { "content-length": 101 }, "{"],
  ["grows too large", {}, " ".repeat(101)],
])("a body that %s is refused before it ends", async (_, headers, start) => {
  const { url } = await served(scripted("a", []), { limits: { bodyBytes: 100 } });
  const sent = open(`${url}/run`, headers);
  sent.write(start);
  expect((await once(sent, "response"))[0].statusCode).toBe(413);
});

test("depth is limited, and brackets in strings do not count", async () => {
  const { post } = await served(scripted("a", []), { limits: { depth: 3 } });
  expect((await post(SESSIONS, { state: { a: ['"[[[[\\', "[[[["] } })).status).toBe(200);
  expect((await post(SESSIONS, { state: { a: ["\\", []] } })).status).toBe(413);
});

test("an end user's body is limited in its number of values, and the operator's is not", async () => {
  const stateSchema = { a: { schema: {}, client: true } };
  const { post } = await served(scripted("a", [], { stateSchema }), { ...AS_USER, limits: { valuesPerUser: 5 } });
  expect((await post(SESSIONS, { state: { a: [",,,", 2] } })).status).toBe(200);
  expect((await post(SESSIONS, { state: { a: [1, 2, 3] } })).status).toBe(413);
  expect((await post(SESSIONS, { state: { a: [1, 2, 3] } }, OPERATOR)).status).toBe(200);
});

test.each([{ runs: 0 }, { runs: Number.NaN }, { run: 1 }])("the limits %j are refused", (limits) => {
  expect(() => createHandler({ runners: [], limits })).toThrow("limit");
});

test.each([{ limits: { runs: 1 } }, { limits: { runsPerUser: 1 }, authenticate: () => ({ userId: "u", scopes: [] }) }])(
  "a run past $limits gets 429 until there is room",
  async (options) => {
    const { agent, started, finish } = waiting();
    const { post } = await served(agent, options);
    await post(`${SESSIONS}/t`);
    const first = post("/run_sse", runOf("Hi"));
    await started.opened;
    const second = runOf("Hi", { sessionId: "t" });
    expect(await post("/run", second)).toMatchObject({ status: 429, headers: { "retry-after": "1" } });
    finish.open();
    await first;
    expect((await post("/run", second)).status).toBe(200);
  },
);

test.each(["/run", "/run_sse"])("a client that leaves %s cancels its run and frees its place", async (route) => {
  const { agent, started } = waiting();
  const { url, post, errors } = await served(agent, { limits: { runs: 1 } });
  const sent = open(url + route).end(JSON.stringify(runOf("Hi")));
  const signal = await started.opened;
  sent.destroy();
  await once(signal, "abort");
  await vi.waitFor(async () => expect((await post("/run", runOf("Again"))).status).toBe(200), 10_000);
  expect(errors).toEqual([]);
});

test("a client that does not read holds its run back, and then loses the session", async () => {
  const { agent, seen } = endless();
  const { url, post } = await served(agent, { limits: { readerWaitMs: 300 } });
  const sent = open(`${url}/run_sse`).end(JSON.stringify(runOf("Hi", { streaming: true })));
  await once(sent, "response");
  await seen.stopped.opened;
  // No more than the sockets' buffers hold.
  expect(seen.pieces).toBeLessThan(100);
  expect((await post("/run", runOf("Again"))).status).toBe(200);
});

test("the waits for a client that reads now and then add up", async () => {
  const { agent, seen } = endless();
  const { handler } = await served(agent, { limits: { readerWaitMs: 1000 } });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const body = JSON.stringify(runOf("Hi", { streaming: true }));
  const response = await handler(new Request("http://localhost/run_sse", { method: "POST", body }));
  let text = "";
  for await (const chunk of response.body) {
    text += Buffer.from(chunk);
    await vi.advanceTimersByTimeAsync(400);
  }
  expect(seen.pieces).toBeLessThan(6);
  expect(framesOf(text).at(-1).error).toContain("read too slowly");
});

test("closing lets a run finish, and takes no new request", async () => {
  const { agent, started, finish } = waiting();
  const { get, post, close } = await served(agent);
  const running = post("/run_sse", runOf("Hi"), { connection: "keep-alive" });
  await started.opened;
  const closed = close(600_000);
  await expect(get("/health")).rejects.toThrow("ECONNREFUSED");
  finish.open();
  expect((await running).body.at(-1).content.parts).toEqual([DONE]);
  await closed;
});

test("closing cancels a run that outlasts the grace", async () => {
  const { agent, started } = waiting();
  const { url, close } = await served(agent);
  open(`${url}/run`).end(JSON.stringify(runOf("Hi")));
  const signal = await started.opened;
  await Promise.all([once(signal, "abort"), close(0)]);
  expect(signal.aborted).toBe(true);
});
