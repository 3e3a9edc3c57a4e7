import { once } from "node:events";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { json, loopback } from "../support/loopback.js";
import { Folder, scratchDir } from "../support/scratch.js";
import { newerServer } from "./newer-server.mjs";
import { child, opened } from "./toolsets.js";

const handlerOf = (legacy) => toNodeHandler(createMcpHandler(newerServer, { legacy }));

async function serveNewer(legacy: "reject" | "stateless") {
  const site = { url: "", handler: handlerOf(legacy) };
  const server = createServer((request, response) => site.handler(request, response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}/mcp` });
}

test("a child that speaks only the protocol of 2026-07-28 is called, and its changes are followed", async () => {
  const { list } = opened(child("newer-server.mjs", "stdio"));
  const { regions, grow } = await list();
  expect(await regions({ region: "north" })).toEqual(["north"]);
  await grow();
  expect(Object.keys(await list())).toEqual(["regions", "grow", "grown"]);
});

test("a URL that speaks only that protocol gets the headers that its tool asks for", async () => {
  const { regions } = await opened({ url: (await serveNewer("reject")).url }).list();
  expect(await regions({ region: "Zürich" })).toEqual(["Zürich"]);
});

test("a server that drops the older protocol between two calls is followed", async () => {
  const site = await serveNewer("stateless");
  const { regions } = await opened({ url: site.url }).list();
  expect(await regions({ region: "a" })).toEqual({ result: ["a"] });
  site.handler = handlerOf("reject");
  expect(await regions({ region: "b" })).toEqual(["b"]);
});

test.each(["is empty", "errs", "is silent", "exits"])(
  "a server that %s at an unknown method starts once, and is sent none",
  async (manner) => {
    const folder = new Folder(scratchDir());
    const { say } = await opened({ ...child("plain-server.mjs", manner), env: { LOG: folder.path("log") } }).list();
    expect(await say({ line: '{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"hi"}]}}' })).toBe(
      "hi",
    );
    expect(folder.read("log")).toBe("initialize\nnotifications/initialized\ntools/list\ntools/call\n");
  },
);

test("a child that exits straight after its greeting fails the listing", async () => {
  await expect(opened(child("plain-server.mjs", "leaves")).list()).rejects.toThrow(/closed|ended/);
});

test("a server that refuses both protocols is quoted on the first", async () => {
  const { url, requests } = await loopback(json({ error: "no such tenant" }, 400), json({ error: "what?" }, 400));
  await expect(opened({ url }).list()).rejects.toThrow("could not be reached: no such tenant (status 400)");
  expect(requests.map(({ body }) => body.method)).toEqual(["initialize", "server/discover"]);
});
