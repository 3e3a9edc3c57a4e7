import { cpSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "adk-gen";
import { type Server, startServer } from "./server-process.js";
import { serveProject } from "./server-project.js";

// The same app, "shop", is served by adk-gen's command and by Google's, each with its sessions in SQLite.

/** The call that the model makes in one turn, before it echoes the result. */
export interface Order {
  readonly call: "add" | "refund";
  readonly args: JsonObject;
}

export const SESSIONS = "/apps/shop/users/u/sessions";

const SPEC = `version: 1
state:
  total?: integer
functions:
  add:
    description: Add two numbers.
    params: { a: integer, b: integer }
    returns: { fields: { total: integer } }
  refund:
    description: Refund an order.
    params: { order: string }
    returns: { fields: { refunded: string } }
    approval: always
agents:
  clerk:
    model: ollama/scripted
    instruction: Do as you are told.
    tools: [add, refund]
`;

const HANDLERS = `export default {
  add({ a, b }, ctx) {
    ctx.state.set("total", a + b);
    return { total: a + b };
  },
  async refund({ order }, ctx) {
    await ctx.artifacts.save("receipt.txt", "refunded " + order);
    return { refunded: order };
  },
};
`;

/** Our model is a script, so every session must place `orders` in this sequence. */
export function startOurShop(repository: string, dir: string, orders: readonly Order[]): Promise<Server> {
  return serveProject(repository, dir, {
    "spec/shop.agent.yaml": SPEC,
    "spec/shop.handlers.ts": HANDLERS,
    "script.yaml": JSON.stringify({ clerk: orders.flatMap((order) => [order, { echo: true }]) }),
  });
}

/** `adk` is Google's program. It runs on a copy of the app, because it writes beside it. */
export function startGoogleShop(repository: string, dir: string, adk: string): Promise<Server> {
  cpSync(join(repository, "test/support/google-shop"), join(dir, "agents/shop"), { recursive: true });
  const options = ["--session_service_uri", "sqlite:///sessions.db", "--no-reload", "--log_level", "error"];
  return startServer(adk, ["api_server", "agents", ...options], dir);
}

export function runRequest(sessionId: string, part: object): object {
  return { appName: "shop", userId: "u", sessionId, newMessage: { role: "user", parts: [part] } };
}

export function orderRequest(sessionId: string, order: Order): object {
  return runRequest(sessionId, { text: JSON.stringify(order) });
}
