import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createHandler, nodeHandler } from "adk-gen/server";
import express from "express";
import { Hono } from "hono";
import { cloneRawRequest } from "hono/request";
import { expect, onTestFinished, test, vi } from "vitest";
import { calls, gate, never, runnerOf, scripted, tool } from "../support/agents.js";
import { chatOn, piece, responding } from "../support/chats.js";

const LARGE = "x".repeat(300_000);

async function urlOf(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

const viaFetch = (app) => getRequestListener(app.fetch, { overrideGlobalObjects: false });
const PREFIX = "/api/v 1";
const AT = encodeURI(PREFIX);

const HOSTS = {
  "Express before express.json()": (options) =>
    express()
      .use(AT, nodeHandler(createHandler(options)))
      .use(express.json()),
  "Express after express.json()": (options) =>
    express()
      .use(express.json())
      .use(AT, nodeHandler(createHandler(options))),
  "Express after express.raw()": (options) =>
    express()
      .use(express.raw({ type: "*/*" }))
      .use(AT, nodeHandler(createHandler(options))),
  "Express after express.text()": (options) =>
    express()
      .use(express.text({ type: "*/*" }))
      .use(AT, nodeHandler(createHandler(options))),
  "node:http": (options) => nodeHandler(createHandler({ ...options, basePath: `${PREFIX}/` })),
  "a route of Hono": (options) => {
    const handler = createHandler({ ...options, basePath: PREFIX });
    return viaFetch(new Hono().all("/api/*", ({ req }) => handler(req.raw)));
  },
};

test.each(Object.entries(HOSTS))("in %s, under a prefix, a chat runs and its files are found", async (_, host) => {
  const save = tool("save", (_args, ctx) => ctx.artifacts.save("ü/report.txt", LARGE));
  const agent = scripted("a", [calls("save"), { text: "Grüße" }], { tools: [save] });
  const url = await urlOf(host({ runners: [runnerOf(agent)] }));
  const chat = chatOn(url + AT);
  await chat.sendMessage({ text: "Schöne Datei" });
  expect(chat.outline()).toEqual(["Schöne Datei", "| <tool-save output-available> <file ü/report.txt> | Grüße"]);
  await chat.expectSameAfterReload();
  expect(await (await fetch(url + chat.lastMessage.parts[2].url)).text()).toBe(LARGE);
  expect((await fetch(`${url}/list-apps`)).status).toBe(404);
});

test.each(Object.entries(HOSTS))("in %s, a client that leaves cancels its run", async (_, host) => {
  const runner = runnerOf(responding("a", [[piece("Once"), never]]));
  const chat = chatOn((await urlOf(host({ runners: [runner] }))) + AT);
  const sent = chat.sendMessage({ text: "Tell" });
  await vi.waitFor(() => expect(chat.outline()[1]).toBe("| Once"));
  await Promise.all([chat.stop(), sent, runner.idle()]);
  expect((await runner.sessions.get({ userId: "local", sessionId: "c" })).events.at(-1).errorCode).toBe("cancelled");
});

test("Hono's mount needs no basePath, and a page of another origin is given the server's host for a file", async () => {
  const save = tool("save", (_args, ctx) => ctx.artifacts.save("report.txt", LARGE));
  const runners = [runnerOf(scripted("a", [calls("save"), { text: "Done." }], { tools: [save] }))];
  const origin = "https://app.example.com";
  const url = await urlOf(viaFetch(new Hono().mount("/agents", createHandler({ runners, allowedOrigins: [origin] }))));
  const chat = chatOn(`${url}/agents`, { headers: { origin } });
  await chat.sendMessage({ text: "Save" });
  const file = new URL(chat.lastMessage.parts[2].url, "http://app.example.com");
  expect(file.origin + file.pathname).toBe(`${url}/agents/apps/app/users/local/sessions/c/artifacts/report.txt`);
  expect(await (await fetch(file)).text()).toBe(LARGE);
});

test("a body that Hono's middleware has read gets an error that says so, and its clone works", async () => {
  const handler = createHandler({ runners: [runnerOf(scripted("a", [{ text: "Hi." }]))] });
  const app = new Hono()
    .use((context, next) => context.req.json().then(next))
    .all("*", async ({ req }) => handler(req.header("x-clone") ? await cloneRawRequest(req) : req.raw));
  const url = await urlOf(viaFetch(app));
  const [read, cloned] = [chatOn(url), chatOn(url, { headers: { "x-clone": "1" } })];
  for (const chat of [read, cloned]) await chat.sendMessage({ text: "Hi" });
  expect(read.error.message).toContain("a middleware has already read the request's body");
  expect(cloned.outline()).toEqual(["Hi", "| Hi."]);
});

test("Express's later routes get the other requests untouched, and its earlier middleware can name the user", async () => {
  const agent = scripted("a", [calls("who"), { echo: true }], {
    tools: [tool("who", (_, ctx) => [ctx.userId, ctx.locals.plan])],
  });
  const authenticate = (_request, { user }) => ({ userId: user.name, scopes: [], locals: { plan: user.plan } });
  const app = express()
    .use((request, _response, next) => Object.assign(request, { user: { name: "ann", plan: "gold" } }) && next())
    .use(nodeHandler(createHandler({ runners: [runnerOf(agent)], authenticate })))
    .post("/apps/feedback", express.json(), (request, response) => response.json(request.body));
  const url = await urlOf(app);
  const headers = { "content-type": "application/json", origin: "https://other.example.com" };
  expect(await (await fetch(`${url}/apps/feedback`, { method: "POST", headers, body: "[1]" })).json()).toEqual([1]);
  const chat = chatOn(url);
  await chat.sendMessage({ text: "Who?" });
  expect(chat.lastMessage.parts.at(-1).text).toBe('{"result":["ann","gold"]}');
});

test("a form passes express.json(), and a parsed body is still under the limits", async () => {
  const runner = runnerOf(scripted("a", []));
  await runner.sessions.create({ userId: "u", sessionId: "s" });
  const handler = createHandler({ runners: [runner], limits: { depth: 3 } });
  const sessions = `${await urlOf(express().use(express.json()).use(nodeHandler(handler)))}/apps/app/users/u/sessions`;
  const form = new FormData();
  form.set("file", new File(["1,2"], "a.csv"));
  expect(await (await fetch(`${sessions}/s/artifacts`, { method: "POST", body: form })).json()).toMatchObject({
    version: 0,
  });
  const headers = { "content-type": "application/json" };
  expect((await fetch(sessions, { method: "POST", headers, body: '{"state":{"a":[[1]]}}' })).status).toBe(413);
  expect((await fetch(sessions, { method: "POST", headers })).status).toBe(200);
});

test("a client that left while earlier middleware ran starts no run", async () => {
  const agent = scripted("a", [{ text: "Hi." }]);
  const [arrived, answered] = [gate(), gate()];
  const handle = nodeHandler(createHandler({ runners: [runnerOf(agent)] }));
  const app = express().use(express.json(), (request, response) => {
    response.once("close", () => handle(request, response).then(answered.open));
    arrived.open();
  });
  const chat = chatOn(await urlOf(app));
  void chat.sendMessage({ text: "Hi" });
  await arrived.opened;
  await chat.stop();
  await answered.opened;
  expect(agent.requests).toEqual([]);
});

test("a basePath that is no path is refused", () => {
  expect(() => createHandler({ runners: [], basePath: "api" })).toThrow('the basePath "api" is not a path');
});
