import { equal, ok } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Event, FunctionCall, Part } from "adk-gen";
import { APP } from "./project.js";

const RETRY_MS = 500;

/** The client of one background run. Once a request is accepted it only reads, so it never sets a run going again. */
export class Customer {
  readonly runId: string;
  /** The run's latest status, or what the customer is doing before it has one. */
  status = "new";
  /** The ids of the events that it has been sent. */
  readonly seen: string[] = [];
  /** Its answer about each payment, by the task. */
  readonly answers = new Map<string, boolean>();
  readonly #address: { appName: string; userId: string; sessionId: string };
  readonly #session: string;
  readonly #anyServer: () => string;
  readonly #signal: AbortSignal;

  constructor(number: number, anyServer: () => string, signal: AbortSignal) {
    this.runId = `run-${number}`;
    this.#address = { appName: APP, userId: `user-${number % 50}`, sessionId: `session-${number}` };
    this.#session = `/apps/${APP}/users/${this.#address.userId}/sessions/${this.#address.sessionId}`;
    this.#anyServer = anyServer;
    this.#signal = signal;
  }

  async visit(): Promise<void> {
    // The session exists if the answer to an earlier try was lost.
    await this.#send(this.#session, {}, [200, 409]);
    for (let parts: Part[] = [{ text: "Settle the orders." }]; parts.length > 0; ) {
      const request = { ...this.#address, runId: this.runId, background: true, newMessage: { role: "user", parts } };
      await this.#send("/run", request, [202]);
      this.status = "running";
      parts = (await this.#follow()).map((question) => this.#answer(question));
    }
  }

  async storedEvents(): Promise<Event[]> {
    return JSON.parse(await this.#send(this.#session)).events;
  }

  /** Reads until the run stops, and gives the questions that it has paused for. */
  async #follow(): Promise<FunctionCall[]> {
    const run = `${this.#session}/runs/${this.runId}`;
    let last: Event | undefined;
    do {
      this.status = JSON.parse(await this.#send(run)).status;
      const after = this.seen.length > 0 ? `?after=${this.seen.at(-1)}` : "";
      const frames = await this.#send(`${run}/events${after}`, undefined, [200, 204]);
      for (const [, id = "", data = ""] of frames.matchAll(/^id: ?(.+)\ndata: ?(.+)\n\n/gm)) {
        this.seen.push(id);
        last = JSON.parse(data);
      }
    } while (this.status === "running");
    if (this.status !== "paused") return [];
    const questions = last?.content?.parts.flatMap(({ functionCall }) => functionCall ?? []) ?? [];
    ok(questions.length > 0, `${this.runId} has paused, and its last event asks nothing: ${JSON.stringify(last)}`);
    return questions;
  }

  #answer({ id, name, args }: FunctionCall): Part {
    const { task } = Object(args.originalFunctionCall).args;
    ok(!this.answers.has(task), `${this.runId} has asked twice about ${task}`);
    const confirmed = Math.random() < 0.8;
    this.answers.set(task, confirmed);
    return { functionResponse: { id, name, response: { confirmed } } };
  }

  /** Tries again, on any server, for as long as the one that it reaches is down or asks for that. */
  async #send(path: string, body?: object, expected = [200]): Promise<string> {
    const signal = this.#signal;
    const init = body ? { method: "POST", body: JSON.stringify(body) } : {};
    for (; ; await sleep(RETRY_MS, undefined, { signal })) {
      const response = await fetch(this.#anyServer() + path, { ...init, signal }).catch(() => undefined);
      const text = await response?.text().catch(() => undefined);
      if (!response || text === undefined) continue;
      if (expected.includes(response.status)) return text;
      equal(response.status, 503, `${path} gave ${response.status} for ${this.runId}: ${text}`);
      ok(response.headers.has("retry-after"), `${path} gave 503 with no Retry-After: ${text}`);
    }
  }
}
