import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { describeFailure } from "../../runtime/values/secrets/redaction.js";
import { calls, gate, runnerOf, scripted } from "../support/agents.js";
import { opened } from "./toolsets.js";

const JSON_TYPE = { "content-type": "application/json" };
const STREAM_TYPE = { "content-type": "text/event-stream" };
const rpcError = (message, id = null, code = -32000) =>
  JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } });

/** A server with sessions. Its tool `work` records a run, waits if told to, and replies as told or with its `key`. */
async function serve(lostStatus = 404) {
  const site = {
    sessions: new Set(),
    greetings: 0,
    runs: [],
    hungUp: [],
    release: gate(),
    before: async (_method: string) => {},
    forgets: false,
  };
  const server = createServer(async (request, response) => {
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    const answer = (result, headers = {}) =>
      response.writeHead(200, { ...JSON_TYPE, ...headers }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    await site.before(method);
    if (method === "initialize") {
      const session = `s${++site.greetings}`;
      site.sessions.add(session);
      const serverInfo = { name: "s", version: "1" };
      return answer({ protocolVersion: "2025-11-25", capabilities: {}, serverInfo }, { "mcp-session-id": session });
    }
    if (id === undefined) return response.writeHead(202).end();
    if (site.forgets || !site.sessions.has(request.headers["mcp-session-id"]))
      return response.writeHead(lostStatus, JSON_TYPE).end(rpcError("who are you?", id));
    if (method === "tools/list") return answer({ tools: [{ name: "work", inputSchema: { type: "object" } }] });
    const { key, waits, status, headers = JSON_TYPE, body, pad = 0, expires } = params.arguments;
    site.runs.push(key);
    response.on("close", () => response.writableEnded || site.hungUp.push(key));
    if (waits) await site.release.opened;
    if (expires) site.sessions.clear();
    if (status === 0) return response.destroy();
    if (status) return response.writeHead(status, headers).end(body?.replace("ID", id).replace("PAD", "x".repeat(pad)));
    answer({ content: [{ type: "text", text: key }] });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  const { set, list } = opened({ url: `http://127.0.0.1:${server.address().port}/mcp` });
  const arrived = (key) => vi.waitFor(() => expect(site.runs).toContain(key), { timeout: 20_000, interval: 5 });
  return Object.assign(site, { set, list, stop, arrived });
}

const UNKNOWN = "may or may not have run";

test.each([
  ["400", { status: 400, body: rpcError("bad session argument") }, "refused work: bad session argument (status 400)"],
  ["401", { status: 401 }, "refused work"],
  ["413", { status: 413 }, "refused work"],
  ["429", { status: 429 }, "refused work"],
  ["408", { status: 408 }, UNKNOWN],
  ["500", { status: 500 }, UNKNOWN],
  ["504", { status: 504 }, UNKNOWN],
  ["a reset", { status: 0 }, UNKNOWN],
  ["an internal error", { status: 200, body: rpcError("disk full", "ID", -32603).replace('"ID"', "ID") }, UNKNOWN],
  ["an error with no id", { status: 200, body: rpcError("disk full") }, /may not have run.*disk full/],
  ["broken JSON", { status: 200, body: "{" }, UNKNOWN],
  ["a web page", { status: 200, headers: { "content-type": "text/html" }, body: "<p>" }, UNKNOWN],
  ["another call's id", { status: 200, body: '{"jsonrpc":"2.0","id":2,"result":{}}' }, UNKNOWN],
  ["too much JSON", { status: 200, body: "PAD ", pad: 2 ** 26 }, "larger than 64 MiB"],
  ["too large an event", { status: 200, headers: STREAM_TYPE, body: "data: PAD", pad: 2 ** 26 }, "larger than 64 MiB"],
])("a call that gets %s fails alone, and is sent once", async (_, reply, told) => {
  const site = await serve();
  const { work } = await site.list();
  const waiting = work({ key: "other", waits: true });
  await site.arrived("other");
  await expect(work({ key: "bad", ...reply })).rejects.toThrow(told);
  site.release.open();
  expect([await waiting, await work({ key: "next" })]).toEqual(["other", "next"]);
  expect([site.runs, site.greetings]).toEqual([["other", "bad", "next"], 1]);
});

test("a call that is cancelled or silent for five minutes fails alone, and its reply is hung up on", async () => {
  const site = await serve();
  const { work } = await site.list();
  const abort = new AbortController();
  const waiting = work({ key: "other", waits: true });
  const cancelled = work({ key: "cancelled", waits: true }, abort.signal);
  await Promise.all([site.arrived("other"), site.arrived("cancelled")]);
  abort.abort();
  await expect(cancelled).rejects.toThrow(UNKNOWN);

  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  const silent = work({ key: "silent", waits: true });
  await site.arrived("silent");
  timers.mock.calls.find(([, delay]) => delay === 300_000)[0]();
  await expect(silent).rejects.toThrow(/may not have run.*timed out/);

  await vi.waitFor(() => expect(site.hungUp.sort()).toEqual(["cancelled", "silent"]), 20_000);
  site.release.open();
  expect(await waiting).toBe("other");
});

describe.each([404, 400, 401])("a session whose expiry is told by %i", (status) => {
  test("is replaced once for all who meet it, while a call that it began finishes", async () => {
    const site = await serve(status);
    const { work } = await site.list();
    const waiting = work({ key: "begun", waits: true });
    await site.arrived("begun");
    site.sessions.clear();
    const keys = Array.from({ length: 20 }, (_, index) => `k${index}`);
    const [, ...results] = await Promise.all([site.list(), ...keys.map((key) => work({ key }))]);
    site.release.open();
    expect([results, await waiting, site.greetings]).toEqual([keys, "begun", 2]);
    expect(site.runs.sort()).toEqual(["begun", ...keys].sort());
  });

  test("is not replaced without end", async () => {
    const site = await serve(status);
    const { work } = await site.list();
    site.forgets = true;
    await expect(work({ key: "a" })).rejects.toThrow("lost its session, so work did not run: who are you?");
    expect([site.runs, site.greetings]).toEqual([[], 2]);
  });
});

test("a call's own 400 is not taken for an expiry that follows it", async () => {
  const site = await serve(400);
  const { work } = await site.list();
  await expect(work({ key: "a", status: 400, body: rpcError("too late"), expires: true })).rejects.toThrow("too late");
  expect([await work({ key: "b" }), site.runs]).toEqual(["b", ["a", "b"]]);
});

test("closing also ends a call that waits on an expired session", async () => {
  const site = await serve();
  const { work } = await site.list();
  const failed = expect(work({ key: "begun", waits: true })).rejects.toThrow(UNKNOWN);
  await site.arrived("begun");
  site.sessions.clear();
  await work({ key: "next" });
  await site.set.close();
  await failed;
});

test("a call to a server that is down did not run", async () => {
  const site = await serve();
  const { work } = await site.list();
  site.stop();
  // The first calls may still find a pooled socket, whose loss leaves their fate unknown.
  await vi.waitFor(() => expect(work({ key: "a" })).rejects.toThrow(/so work did not run.*ECONNREFUSED/));
});

test.each(["initialize", "tools/list"])("a run cancelled during %s does not fail one that shares it", async (step) => {
  const site = await serve();
  const [reached, resume] = [gate(), gate()];
  site.before = async (method) => {
    if (method !== step) return;
    reached.open();
    await resume.opened;
  };
  const runner = () => runnerOf(scripted("a", [calls("work"), { text: "done" }], { tools: [site.set] }));
  const abort = new AbortController();
  const first = runner().say("go", { signal: abort.signal });
  await reached.opened;
  const second = runner().say("go");
  abort.abort();
  await expect(first).rejects.toThrow();
  resume.open();
  expect([(await second).text, site.runs.length, site.greetings]).toEqual(["done", 1, 1]);
});

test.each([
  ["JSON", JSON_TYPE, (body) => body],
  ["a stream", STREAM_TYPE, (body) => `data: ${body}\n\n`],
])("a large integer stays exact in %s", async (_, headers, framed) => {
  const { work } = await (await serve()).list();
  const body = framed('{"jsonrpc":"2.0","id":ID,"result":{"structuredContent":{"order":9007199254740993}}}');
  expect(await work({ status: 200, headers, body })).toEqual({ order: "9007199254740993" });
});

test("a server's own error keeps its paths, and a crash's does not", async () => {
  const { work } = await (await serve()).list();
  const path = `${process.cwd()}/data.txt`;
  const told = (reply) => work(reply).catch((error) => describeFailure(error, []));
  const result = JSON.stringify({ isError: true, content: [{ type: "text", text: `no file ${path}` }] });
  expect(await told({ status: 200, body: `{"jsonrpc":"2.0","id":ID,"result":${result}}` })).toBe(`no file ${path}`);
  expect(await told({ status: 500, body: `crashed at ${path}` })).toContain("crashed at …/data.txt");
});
