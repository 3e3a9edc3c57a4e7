import type { FunctionCall } from "../core/content.js";
import type { Event } from "../core/event.js";
import type { Viewpoint } from "./history/history.js";

export interface LoggedCall {
  readonly call: FunctionCall;
  readonly event: Event;
}

/** The calls that have no result yet, by id. */
export class OpenCalls extends Map<string, LoggedCall> {
  /** Made when it is first asked for, and dropped once no call is open, so that a lone agent's steps never pay for it. */
  #byMaker: Map<string, Set<string>> | undefined;

  open(call: FunctionCall, event: Event): void {
    this.set(call.id, { call, event });
    this.#file(call.id, event);
  }

  close(id: string): void {
    this.delete(id);
    if (this.size === 0) this.#byMaker = undefined;
  }

  /** Those that one agent made in one place, in order. */
  madeBy({ agentName, branch, isolationScope }: Viewpoint): FunctionCall[] {
    if (this.size === 0) return [];
    if (!this.#byMaker) {
      this.#byMaker = new Map();
      for (const [id, { event }] of this) this.#file(id, event);
    }
    const ids = this.#byMaker.get(makerKey(agentName, branch, isolationScope)) ?? new Set();
    for (const id of ids) if (!this.has(id)) ids.delete(id);
    return Array.from(ids, (id) => (this.get(id) as LoggedCall).call);
  }

  #file(id: string, { author, branch, isolationScope }: Event): void {
    if (!this.#byMaker) return;
    const key = makerKey(author, branch, isolationScope);
    this.#byMaker.set(key, (this.#byMaker.get(key) ?? new Set<string>()).add(id));
  }
}

function makerKey(...place: (string | undefined)[]): string {
  return JSON.stringify(place);
}
