import type { ServerContext } from "@modelcontextprotocol/server";
import { functionCallsOf } from "../../../core/content.js";
import { type Event, isAnswer, USER } from "../../../core/event.js";

const LEAST_GAP_MS = 250;
/** A client's timeout starts again with each report, so one is repeated while nothing changes. */
const REPEAT_MS = 2000;
const NAMED_CALLS = 5;

/** Tells a client that gave a progress token what its call is doing. */
export class Progress {
  readonly #request: ServerContext["mcpReq"];
  #message: string;
  #count = 0;
  #sentAt = -Infinity;
  #timer: NodeJS.Timeout | undefined;

  /** The first report waits for a change or a moment, so that a refusal still comes before it. */
  constructor(request: ServerContext["mcpReq"], agentName: string) {
    this.#request = request;
    this.#message = `${agentName} is at work`;
    this.#sendIn(LEAST_GAP_MS);
  }

  note(event: Event): void {
    const message = workOf(event);
    if (message !== undefined) this.say(message);
  }

  say(message: string): void {
    this.#message = message;
    this.#sendIn(this.#sentAt + LEAST_GAP_MS - performance.now());
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #sendIn(delayMs: number): void {
    const progressToken = this.#request._meta?.progressToken;
    if (progressToken === undefined) return;
    this.stop();
    const send = (): void => {
      this.#sentAt = performance.now();
      const params = { progressToken, progress: ++this.#count, message: this.#message };
      // A client that has left cannot be told, and its leaving cancels the run.
      this.#request.notify({ method: "notifications/progress", params }).catch(() => {});
      this.#sendIn(REPEAT_MS);
    };
    if (delayMs > 0) this.#timer = setTimeout(send, delayMs);
    else send();
  }
}

/** It names agents and tools, and holds no argument and no result. */
function workOf(event: Event): string | undefined {
  const { author, content, actions } = event;
  if (author === USER || !content) return undefined;
  const names = [...new Set(functionCallsOf(content).map(({ name }) => name))];
  if (names.length > 0) return `${author} is calling ${names.slice(0, NAMED_CALLS).join(", ")}`;
  return isAnswer(event) ? `${author} has answered` : `${actions.transferToAgent ?? author} is at work`;
}
