import { mcpToolset } from "adk-gen";
import { expect, onTestFinished, test } from "vitest";
import { json, loopback, type Reply } from "../support/loopback.js";

const ctx = { signal: new AbortController().signal };
const answer = (result) => (response, request) =>
  json({ jsonrpc: "2.0", id: request.body.id, result })(response, request);
const status = (code) => (response) => response.writeHead(code).end();
const stream =
  (text, ending: "end" | "destroy" = "end") =>
  (response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).write(text, () => response[ending]());
const RESUMABLE = stream("id: e1\nretry: 1\ndata:\n\n", "destroy");

/** The one tool of a server that gives these replies after its listing. */
async function served(listed, ...replies: Reply[]) {
  const { url, requests } = await loopback(
    answer({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } }),
    status(202),
    answer({ tools: [{ name: "work", inputSchema: { type: "object" }, ...listed }] }),
    ...replies,
  );
  const set = mcpToolset({ name: "web", url });
  onTestFinished(() => set.close());
  const [tool] = await set.tools(ctx);
  return { tool, requests };
}

test("a boolean schema and an output that is no object do not spoil the list", async () => {
  const inputSchema = { type: "object", properties: { value: true } };
  const { tool } = await served({ inputSchema, outputSchema: { type: "array" } });
  expect(tool.parameters).toEqual({ type: "object", properties: { value: {} } });
});

test.each([
  ["ends early", [stream(": working\n\n")]],
  ["breaks inside an event", [stream('data: {"jsonrpc":', "destroy")]],
  ["is only accepted", [status(202)]],
  ["may not be resumed", [RESUMABLE, status(405)]],
  ["fails to resume", [RESUMABLE, (response) => response.destroy(), status(500)]],
  ["resumes with nothing", [RESUMABLE, stream(": nothing\n\n")]],
])("a reply that %s fails its call, and no other", async (_, replies) => {
  const { tool } = await served({}, ...replies, answer({ content: [{ type: "text", text: "next" }] }));
  await expect(tool.execute({}, ctx)).rejects.toThrow(/may or may not have run.*ended before its answer/);
  expect(await tool.execute({}, ctx)).toBe("next");
});

test("a cut reply is resumed from its last event", async () => {
  const result = { content: [{ type: "text", text: "done" }] };
  const { tool, requests } = await served({}, RESUMABLE, status(503), (response) =>
    stream(`data: ${JSON.stringify({ jsonrpc: "2.0", id: requests[3].body.id, result })}\n\n`)(response),
  );
  expect(await tool.execute({}, ctx)).toBe("done");
  expect(requests[5].headers["last-event-id"]).toBe("e1");
});
