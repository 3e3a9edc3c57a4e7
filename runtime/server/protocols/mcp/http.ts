import { randomUUID } from "node:crypto";
import {
  createMcpHandler,
  isInitializeRequest,
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  type Server,
} from "@modelcontextprotocol/server";
import type { Exchange } from "../../exchange.js";
import { HttpError } from "../../failure.js";
import type { Body } from "../../request/body.js";
import type { Service } from "../../service.js";
import { appServer } from "./app-server.js";
import { showsForms } from "./approval.js";
import { errorMessage } from "./errors.js";
import { type Replying, replyFrom } from "./http-reply.js";
import { OpenCalls, type Sender } from "./open-calls.js";
import { RESULT_BYTES, STREAMED_RESULT_BYTES } from "./result-size.js";
import type { Serving } from "./serving.js";

const CONNECTION_HEADER = "mcp-session-id";
/** A client sends its connection's id with each request, so the id can hold all that is needed of `initialize`. */
const WITH_FORMS = ".forms";

const openCalls = new WeakMap<Service, OpenCalls>();

/** Answers one message, with a server of its own. */
export async function answerPost(exchange: Exchange): Promise<Response> {
  const { service, access, userId } = exchange;
  const runner = service.runnerNamed(exchange.param("app"));
  const message = await exchange.body();
  exchange.signal.throwIfAborted();
  const calls = openCalls.get(service) ?? new OpenCalls(service.limits);
  openCalls.set(service, calls);
  const connectionId = exchange.http.req.header(CONNECTION_HEADER) ?? "";
  const sender: Sender = { appName: runner.appName, userId, connectionId, access };
  if (isJSONRPCResponse(message) && !calls.answer(sender, message))
    throw new HttpError(409, "no question with that id waits for an answer here");
  if (isJSONRPCNotification(message) && message.method === "notifications/cancelled")
    calls.cancel(sender, message.params?.requestId);

  const id = isJSONRPCRequest(message) ? message.id : null;
  const ended = new AbortController();
  exchange.signal.addEventListener("abort", () => ended.abort());
  if (id !== null && connectionId !== "") calls.add(sender, id, ended);
  let server: Server | undefined;
  let refusal: HttpError | undefined;
  let isStreamed = false;
  const serving: Omit<Serving, "era"> = {
    service,
    runner,
    access,
    userId,
    resultBytes: () => (isStreamed ? STREAMED_RESULT_BYTES : RESULT_BYTES),
    askWithin({ mcpReq: { id: relatedRequestId } }) {
      if (!connectionId.endsWith(WITH_FORMS)) return undefined;
      return (question, signal) =>
        calls.ask(sender, question, (sent) => server?.transport?.send(sent, { relatedRequestId }), signal);
    },
    onRefused(error) {
      refusal = error;
    },
  };
  const onStream = (): void => {
    isStreamed = true;
  };
  const response = await respond(exchange, message, { ended, onStream }, (era) => {
    server = appServer({ ...serving, era });
    return server;
  });
  if (!refusal) return response;
  ended.abort();
  return Response.json(errorMessage(refusal, id), { status: refusal.status, headers: refusal.headers });
}

/** The SDK tells the revisions apart, checks the message, and closes the server when `ended` aborts. */
async function respond(
  exchange: Exchange,
  message: Body,
  { ended, onStream }: Omit<Replying, "headers">,
  serverFor: (era: Serving["era"]) => Server,
): Promise<Response> {
  const { url, headers: sent } = exchange.http.req.raw;
  const request = new Request(url, { method: "POST", headers: sent, signal: ended.signal });
  // In a stream the SDK sends comments, which keep a proxy from closing a long call's connection.
  const handler = createMcpHandler(({ era }) => serverFor(era), { responseMode: "sse" });
  const response = await handler.fetch(request, { parsedBody: message });
  if (!response.body || response.headers.get("content-type") !== "text/event-stream") {
    ended.abort();
    return response;
  }
  const headers = new Headers(response.headers);
  // `listen` decides this, and says `close` while it drains.
  headers.delete("connection");
  if (isInitializeRequest(message)) {
    headers.set(CONNECTION_HEADER, randomUUID() + (showsForms(message.params.capabilities) ? WITH_FORMS : ""));
    headers.set("access-control-expose-headers", CONNECTION_HEADER);
  }
  return replyFrom(exchange, response.body, { headers: Object.fromEntries(headers), ended, onStream });
}
