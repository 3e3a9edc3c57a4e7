import type { Event } from "../core/event.js";
import type { StateSchema } from "../core/state.js";
import { getOwn } from "../values/json.js";
import { withoutCauses } from "./causes.js";
import { HttpError } from "./failure.js";

/** An end user, who reaches only their own sessions. */
export interface Caller {
  readonly userId: string;
  /** What their runs hold. `approve` lets them approve a paused call. */
  readonly scopes: readonly string[];
}

/** What one request may do and see. */
export class Access {
  /** Absent for the operator. */
  readonly caller: Caller | undefined;

  constructor(caller?: Caller) {
    this.caller = caller;
  }

  checkUser(userId: string): void {
    if (this.caller && this.caller.userId !== userId) throw new HttpError(403, "these are another user's sessions");
  }

  checkState(state: object, schema: StateSchema | undefined): void {
    const closed = this.caller && Object.keys(state).find((key) => !getOwn(schema, key)?.client);
    if (closed !== undefined) {
      throw new HttpError(403, `the state key ${JSON.stringify(closed)} is not marked "client: true"`);
    }
  }

  checkSuppliesEvents(): void {
    if (this.caller) throw new HttpError(403, "only the operator may supply events");
  }

  checkApproves(): void {
    if (this.caller && !this.caller.scopes.includes("approve")) {
      throw new HttpError(403, 'approving a call needs the scope "approve"');
    }
  }

  /** Every event passes through this on its way to a client. */
  shown(event: Event): Event {
    return this.caller ? withoutCauses(event) : event;
  }
}
