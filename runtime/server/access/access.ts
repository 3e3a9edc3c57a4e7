import type { GivenLocals, Locals } from "../../core/context.js";
import { type Event, isOnlyRunNote } from "../../core/event.js";
import type { StateSchema } from "../../core/state.js";
import { getOwn } from "../../values/json.js";
import { HttpError } from "../failure.js";
import { withoutCauses } from "./causes.js";
import { withoutInnerCalls } from "./inner-calls.js";

/** An end user, who reaches only their own sessions. The `locals` go to the run that this request starts or resumes. */
export interface EndUser {
  readonly userId: string;
  /** What their runs hold. `approve` lets them approve a paused call. */
  readonly scopes: readonly string[];
  readonly locals?: Locals | undefined;
}

/** An end user who brings all the locals that `Locals` requires. */
export interface Caller extends Omit<EndUser, "locals">, GivenLocals {}

/** What one request may do and see. */
export class Access {
  /** Absent for the operator. */
  readonly caller: EndUser | undefined;
  readonly #seesInnerCalls: boolean;

  constructor(caller: EndUser | undefined, seesInnerCalls = false) {
    this.caller = caller;
    this.#seesInnerCalls = seesInnerCalls;
  }

  checkUser(userId: string): void {
    if (this.caller && this.caller.userId !== userId) throw new HttpError(403, "these are another user's sessions");
  }

  maySet(key: string, schema: StateSchema | undefined): boolean {
    return !this.caller || getOwn(schema, key)?.client === true;
  }

  checkState(state: object, schema: StateSchema | undefined): void {
    const closed = Object.keys(state).find((key) => !this.maySet(key, schema));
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

  /** Every event passes through this on its way to a client. `undefined` means that none of it is for this client. */
  shown(event: Event): Event | undefined {
    if (isOnlyRunNote(event)) return undefined;
    const shown = this.#seesInnerCalls ? event : withoutInnerCalls(event);
    return shown && withoutPosition(this.caller ? withoutCauses(shown) : shown);
  }
}

/** Where a run stands is the runtime's own, and holds what its code has attached. */
function withoutPosition(event: Event): Event {
  if (!event.actions.resume && !event.actions.run) return event;
  const { resume: _, run: __, ...actions } = event.actions;
  return { ...event, actions };
}
