import { equal, match } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import type { Event } from "adk-gen";
import type { Server } from "../support/server-process.js";
import type { Files } from "../support/server-project.js";

// Three apps, and the visits that a server's clients pay them. Each visit checks what it is told.

const LONG_ROUNDS = 50;
const REPORT = "r".repeat(20_000);

const ROUND = [
  { call: "report" },
  { call: "refund", args: { order: "A1" } },
  { call: "repl", args: { code: 'n = globals().get("n", 0) + 1\nopen("/out/n", "w").write(report())\nn' } },
  { call: "once", args: { code: "import json\njson.dumps(sum(range(1000)))" } },
];

const specOf = (agent: string, tools: string, declarations: string): string =>
  `version: 1\n${declarations}\nagents:\n  ${agent}: { model: ollama/scripted, instruction: Obey., tools: [${tools}] }\n`;

export const MIXED_PROJECT: Files = {
  "spec/desk.agent.yaml": specOf(
    "clerk",
    "report, refund, repl, once",
    `state: { "refunds?": integer }
functions:
  report: { description: Write a report., returns: string }
  refund: { description: Refund an order., params: { order: string }, returns: string, approval: always }
sandboxes:
  repl: { mode: repl, functions: [report], mounts: { /out: { from: ../out, access: read-write } } }
  once: { mode: one-shot }`,
  ),
  "spec/desk.handlers.ts": `export default {
    report: () => "r".repeat(${REPORT.length}),
    async refund({ order }, ctx) {
      ctx.state.update("refunds", (count = 0) => count + 1);
      await ctx.artifacts.save("receipt.txt", "refunded " + order);
      return order;
    },
  };`,
  "spec/spin.agent.yaml": specOf("spinner", "python", "sandboxes: { python: { limits: { timeout: 1s } } }"),
  "spec/wait.agent.yaml": specOf("waiter", "wait", "functions: { wait: { description: Wait., returns: string } }"),
  "spec/wait.handlers.ts": `import { setTimeout } from "node:timers/promises";
    export default { wait: (_, { signal }) => setTimeout(600_000, "done", { signal }) };`,
  "script.yaml": JSON.stringify({
    clerk: Array.from({ length: LONG_ROUNDS }, () => ROUND.flatMap((call) => [call, { echo: true }])).flat(),
    spinner: [{ call: "python", args: { code: "while True: pass" } }, { echo: true }],
    waiter: [{ call: "wait" }],
  }),
};

/** Waits between a client's requests. */
export type Pace = () => Promise<void>;

/** One session, as its client sees it. */
class Visit {
  readonly #server: Server;
  readonly #pace: Pace;
  readonly #address: object;
  readonly path: string;

  constructor(server: Server, pace: Pace, appName: string) {
    const [userId, sessionId] = [`user${Math.floor(Math.random() * 200)}`, randomUUID()];
    this.#server = server;
    this.#pace = pace;
    this.#address = { appName, userId, sessionId };
    this.path = `/apps/${appName}/users/${userId}/sessions/${sessionId}`;
  }

  async send(method: string, path: string, body?: unknown, status = 200): Promise<string> {
    await this.#pace();
    const reply = await this.#server.send(method, path, body);
    equal(reply.status, status, `${method} ${path} gave ${reply.status}: ${reply.body}`);
    return reply.body;
  }

  request(part: object = { text: "Go on." }): object {
    return { ...this.#address, newMessage: { role: "user", parts: [part] }, streaming: true };
  }

  /** The first part of the turn's last event. */
  async turn(
    route: "/run" | "/run_sse",
    part?: object,
  ): Promise<NonNullable<Event["content"]>["parts"][0] | undefined> {
    const body = await this.send("POST", route, this.request(part));
    const last: Event =
      route === "/run" ? JSON.parse(body).at(-1) : JSON.parse(body.slice(body.lastIndexOf("\ndata:") + 6));
    return last.content?.parts[0];
  }

  async answer(route: "/run" | "/run_sse", part?: object): Promise<Record<string, unknown>> {
    return JSON.parse((await this.turn(route, part))?.text ?? "");
  }
}

async function converse(server: Server, pace: Pace, rounds: number): Promise<Visit> {
  const visit = new Visit(server, pace, "desk");
  await visit.send("POST", visit.path);
  for (let round = 1; round <= rounds; round++) {
    const route = Math.random() < 0.5 ? "/run" : "/run_sse";
    equal((await visit.answer(route)).result, REPORT);
    const { id, name } = (await visit.turn(route))?.functionCall ?? {};
    equal((await visit.answer(route, { functionResponse: { id, name, response: { confirmed: true } } })).result, "A1");
    equal((await visit.answer(route)).output, round);
    equal((await visit.answer(route)).output, "499500");
  }
  await visit.send("POST", `${visit.path}/artifacts`, { filename: "report.txt", artifact: { text: REPORT } });
  match(await visit.send("GET", `${visit.path}/artifacts/receipt.txt`), /refunded A1/);
  equal(JSON.parse(await visit.send("GET", visit.path)).state.refunds, rounds);
  return visit;
}

export const VISITS = {
  /** Half of these sessions stay, so that the server's caches fill. */
  async short(server, pace) {
    const visit = await converse(server, pace, 1);
    await (Math.random() < 0.5
      ? visit.send("DELETE", visit.path)
      : visit.send("GET", visit.path.replace(/\/[^/]+$/, "")));
  },
  async long(server, pace) {
    const visit = await converse(server, pace, LONG_ROUNDS);
    await visit.send("DELETE", visit.path);
  },
  async timeout(server, pace) {
    const visit = new Visit(server, pace, "spin");
    await visit.send("POST", visit.path);
    match(JSON.stringify(await visit.answer("/run")), /timeout/i);
  },
  /** The deletion waits for the run, so it returns only if leaving has cancelled that. */
  async leaving(server, pace) {
    const visit = new Visit(server, pace, "wait");
    await visit.send("POST", visit.path);
    const sent = request(`${server.url}/run_sse`, { method: "POST" }).end(JSON.stringify(visit.request()));
    const [response] = await once(sent, "response");
    for await (const frames of response) if (String(frames).includes("functionCall")) break;
    await visit.send("DELETE", visit.path);
  },
  async refused(server, pace) {
    const visit = new Visit(server, pace, "desk");
    await visit.send("POST", "/run_sse", visit.request(), 404);
    await visit.send("POST", "/run", "{ not JSON", 400);
    await visit.send("POST", "/run", "[".repeat(100), 413);
    await visit.send("POST", visit.path, { refunds: "many" }, 400);
  },
} satisfies Record<string, (server: Server, pace: Pace) => Promise<void>>;
