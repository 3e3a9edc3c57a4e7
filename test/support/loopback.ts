import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Llm, LlmRequest, LlmResponse } from "adk-gen";
import { onTestFinished } from "vitest";

export interface Received {
  url: string;
  headers: IncomingHttpHeaders;
  // biome-ignore lint/suspicious/noExplicitAny: tests reach into each provider's own JSON.
  body: any;
}

export type Reply = (response: ServerResponse, request: Received) => void;

/** A server on loopback that gives these replies in order, and keeps the requests. */
export function loopback(...replies: Reply[]) {
  const noneLeft = json({ error: { message: "no reply is left" } }, 400);
  return listening((response, request) => (replies.shift() ?? noneLeft)(response, request));
}

/** A server on loopback that answers every request with `reply`, and keeps the requests. */
export async function listening(reply: Reply) {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const received = { url: request.url, headers: request.headers, body: JSON.parse(text || "null") };
    requests.push(received);
    reply(response, received);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

export function json(body: unknown, status = 200, headers = {}): Reply {
  return (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

export function raw(text: string, type: string, status = 200): Reply {
  return (response) => response.writeHead(status, { "content-type": type }).end(text);
}

/** Server-sent events, named by their `type`. A stream that stalls stays open. */
export function events(items: object[], ending: "ends" | "stalls" = "ends"): Reply {
  return (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    for (const item of items)
      response.write(`${"type" in item ? `event: ${item.type}\n` : ""}data: ${JSON.stringify(item)}\n\n`);
    if (ending === "ends") response.end();
  };
}

/** One call of a model. `whole` is its last response. */
export async function generate(
  model: Llm,
  request: Partial<LlmRequest> = {},
  stream = false,
  signal = new AbortController().signal,
) {
  const full = {
    contents: [{ role: "user", parts: [{ text: "Hi" }] }],
    tools: [],
    systemInstruction: "",
    config: {},
    ...request,
  };
  const responses: LlmResponse[] = [];
  for await (const response of model.generateContent(full, { stream, signal })) responses.push(response);
  return {
    whole: responses.at(-1),
    pieces: responses.filter(({ partial }) => partial).flatMap(({ content }) => content?.parts ?? []),
  };
}
