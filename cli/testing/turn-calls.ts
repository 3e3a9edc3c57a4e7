import type { ExpectedCall } from "../../generator/ir.js";
import { type FunctionCall, functionCallsOf, functionResponsesOf } from "../../runtime/core/content.js";
import type { Event, InnerCallRecord } from "../../runtime/core/event.js";

/** A call that a model asked for, or the latest record of one that code made. */
export type TurnCall = (FunctionCall | InnerCallRecord) & {
  /** It has none if it did not end in the turn. */
  readonly outcome?: ExpectedCall["outcome"];
};

export function isInner(call: TurnCall): call is TurnCall & InnerCallRecord {
  return "within" in call;
}

/** Says which calls count in each turn of one conversation, for the test that is run and the one that is saved. */
export class TurnCalls {
  /** The inner calls that began in earlier turns. */
  readonly #earlier = new Set<string>();

  /** The calls that the next turn approved, and then those that it began. Code's count only if they ran or still wait. */
  next(events: readonly Event[], approved: readonly FunctionCall[]): TurnCall[] {
    const logged = new Map<string, TurnCall>();
    for (const { actions, content } of events)
      for (const call of [...(actions.innerCalls ?? []), ...functionCallsOf(content)]) logged.set(call.id, call);
    // An approved inner call does not run if its code cannot go on, and then this turn may have no record of it.
    const resumed = approved.flatMap((call) => (this.#earlier.has(call.id) ? (logged.get(call.id) ?? []) : call));
    const begun = [...logged.values()].filter(({ id }) => !this.#earlier.has(id));
    for (const call of begun) if (isInner(call)) this.#earlier.add(call.id);
    const results = new Map(events.flatMap(({ content }) => functionResponsesOf(content)).map((one) => [one.id, one]));
    return [...resumed, ...begun]
      .filter((call) => !isInner(call) || call.failure !== "not_run")
      .map((call) => {
        const response = (isInner(call) ? call : results.get(call.id))?.response;
        return response ? { ...call, outcome: response.error ? "failed" : "succeeded" } : call;
      });
  }
}
