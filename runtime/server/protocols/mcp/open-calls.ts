import { randomUUID } from "node:crypto";
import type { ElicitRequestFormParams, JSONRPCMessage, JSONRPCResponse, RequestId } from "@modelcontextprotocol/server";
import { describeDuration } from "../../../values/units.js";
import type { Access } from "../../access/access.js";
import { Slots } from "../../admission/slots.js";
import type { ServerLimits } from "../../limits.js";
import { ANSWER_WAIT_MS, type Reply } from "./approval.js";

/** Who sent a request. Its connection's id is only what the client says, so the app and the user are part of it. */
export interface Sender {
  readonly appName: string;
  readonly userId: string;
  readonly connectionId: string;
  readonly access: Access;
}

/**
 * Before 2026-07-28, a cancellation or an answer comes in a request of its own. This leads it to the call that it is for.
 * Nothing is kept once that call has ended.
 */
export class OpenCalls {
  readonly #cancels = new Map<string, () => void>();
  readonly #questions = new Map<string, (response: JSONRPCResponse, access: Access) => void>();
  readonly #slots: Slots;

  constructor(limits: ServerLimits) {
    this.#slots = new Slots("open questions", limits.runs, limits.runsPerUser);
  }

  /** Lets its sender cancel a call, until `ended` aborts. */
  add(sender: Sender, id: RequestId, ended: AbortController): void {
    const key = keyOf(sender, id);
    this.#cancels.set(key, () => ended.abort());
    ended.signal.addEventListener("abort", () => this.#cancels.delete(key));
  }

  cancel(sender: Sender, id: unknown): void {
    this.#cancels.get(keyOf(sender, id))?.();
  }

  async ask(
    sender: Sender,
    params: ElicitRequestFormParams,
    send: (message: JSONRPCMessage) => Promise<void> | undefined,
    signal: AbortSignal,
  ): Promise<Reply> {
    signal.throwIfAborted();
    const id = randomUUID();
    const key = keyOf(sender, id);
    const freeSlot = this.#slots.take(sender.access.caller?.userId);
    let timer: NodeJS.Timeout | undefined;
    let giveUp = (): void => {};
    try {
      return await new Promise((resolve, reject) => {
        giveUp = () => {
          send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id } })?.catch(() => {});
          reject(new Error(`no answer came within ${describeDuration(ANSWER_WAIT_MS)}`));
        };
        timer = setTimeout(giveUp, ANSWER_WAIT_MS);
        signal.addEventListener("abort", giveUp);
        this.#questions.set(key, (response, access) => {
          if ("result" in response) resolve({ answer: response.result, access });
          else reject(new Error(`the client could not ask: ${response.error.message}`));
        });
        send({ jsonrpc: "2.0", id, method: "elicitation/create", params })?.catch(reject);
      });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
      this.#questions.delete(key);
      freeSlot();
    }
  }

  /** Returns false if no question to this sender has that id. */
  answer(sender: Sender, response: JSONRPCResponse): boolean {
    const settle = this.#questions.get(keyOf(sender, response.id));
    settle?.(response, sender.access);
    return settle !== undefined;
  }
}

function keyOf({ appName, userId, connectionId }: Sender, id: unknown): string {
  return JSON.stringify([appName, userId, connectionId, id]);
}
