import { request } from "node:http";
import type { Agent, Store } from "adk-gen";
import { createHandler, type HandlerOptions, listen } from "adk-gen/server";
import { onTestFinished } from "vitest";
import { runnerOf } from "./agents.js";

export const SESSIONS = "/apps/app/users/u/sessions";
export const S = `${SESSIONS}/s`;

export function runOf(parts: string | object[], more = {}) {
  const newMessage = { role: "user", parts: typeof parts === "string" ? [{ text: parts }] : parts };
  return { appName: "app", userId: "u", sessionId: "s", newMessage, ...more };
}

/** The run that answers the first request for approval among the events. */
export function answerTo(events, response: object) {
  const { id, name } = events.at(-1).content.parts[0].functionCall;
  return runOf([{ functionResponse: { id, name, response } }]);
}

/** Options under which every request without the operator's token comes from the user `u`. */
export const AS_USER = { token: "operator", authenticate: () => ({ userId: "u", scopes: [] }) };
export const OPERATOR = { authorization: "Bearer operator" };

export function framesOf(text: string) {
  return Array.from(text.matchAll(/^data: (?!\[DONE])(.*)/gm), ([, data]) => JSON.parse(data));
}

/** A client on `node:http`, which unlike `fetch` sends any `Host`. A string or a buffer is sent as it is. */
export function clientOf(url: string, usual = {}) {
  const send = (method: string, path: string, body?: unknown, headers = {}) =>
    new Promise<{ status; headers; body }>((resolve, reject) => {
      const sent = request(url + path, { method, headers: { ...usual, ...headers }, agent: false }, (response) => {
        response.toArray().then((chunks) => {
          const text = Buffer.concat(chunks).toString();
          const type = response.headers["content-type"] ?? "";
          const parsed = type.includes("json") ? JSON.parse(text) : type.includes("stream") ? framesOf(text) : text;
          resolve({ status: response.statusCode, headers: response.headers, body: parsed });
        }, reject);
      });
      sent.on("error", reject).end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    });
  return {
    send,
    get: (path: string, headers = {}) => send("GET", path, undefined, headers),
    post: (path: string, body?: unknown, headers = {}) => send("POST", path, body, headers),
  };
}

/** The agent as the app `app` on a loopback port, with the session `s` of the user `u`. */
export async function served(agent: Agent, options: Partial<HandlerOptions> = {}, store?: Store) {
  const runner = runnerOf(agent, store);
  await runner.sessions.create({ userId: "u", sessionId: "s" });
  const errors: { error: unknown; id: string }[] = [];
  const handler = createHandler({ runners: [runner], onError: (error, id) => errors.push({ error, id }), ...options });
  const listener = await listen(handler, { port: 0 });
  onTestFinished(() => listener.close(0));
  return { runner, errors, handler, ...listener, ...clientOf(listener.url) };
}
