import type { ExpectedCall } from "../../generator/ir.js";
import { type FunctionCall, functionCallsOf, functionResponsesOf } from "../../runtime/core/content.js";
import type { Event, InnerCallRecord } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { codeResultOf } from "../../runtime/sandbox/results/code-result.js";

/** A call that a model asked for, or the latest record of one that code made. */
export type TurnCall = (FunctionCall | InnerCallRecord) & {
  /** It has none if it did not end in the turn. */
  readonly outcome?: ExpectedCall["outcome"];
  /** Set on a model's call of an earlier turn, which was held up by a pause within it and ends in this turn. */
  readonly isContinued?: boolean;
};

export function isInner(call: TurnCall): call is TurnCall & InnerCallRecord {
  return "within" in call;
}

export function hasFailed({ outcome }: TurnCall): boolean {
  return outcome === "failed";
}

/** Code that raises or times out gives a result with a status, and no `error`. */
function outcomeOf(response: JsonObject): "succeeded" | "failed" {
  const status = codeResultOf(response)?.status ?? "success";
  return response.error || status !== "success" ? "failed" : "succeeded";
}

/** Says which calls count in each turn of one conversation, for the test that is run and the one that is saved. */
export class TurnCalls {
  /** The inner calls that began in earlier turns. */
  readonly #earlier = new Set<string>();
  /** The models' calls that a pause within them holds up. */
  #held: readonly TurnCall[] = [];

  /**
   * The held calls that the next turn ended, those that it approved, and then those that it began. Code's count only if
   * they ran or still wait. `approved` is undefined for a message, which abandons all that is held.
   */
  next(events: readonly Event[], approved: readonly FunctionCall[] | undefined): TurnCall[] {
    const logged = new Map<string, TurnCall>();
    for (const { actions, content } of events)
      for (const call of [...(actions.innerCalls ?? []), ...functionCallsOf(content)]) logged.set(call.id, call);
    // An approved inner call does not run if its code cannot go on, and then this turn may have no record of it.
    const resumed = (approved ?? []).flatMap((call) =>
      this.#earlier.has(call.id) ? (logged.get(call.id) ?? []) : call,
    );
    const begun = [...logged.values()].filter(({ id }) => !this.#earlier.has(id));
    for (const call of begun) if (isInner(call)) this.#earlier.add(call.id);
    const results = new Map(events.flatMap(({ content }) => functionResponsesOf(content)).map((one) => [one.id, one]));
    const held = approved ? this.#held : [];
    const continued = held.filter(({ id }) => results.has(id)).map((call) => ({ ...call, isContinued: true }));
    const asked = new Set(events.flatMap(({ actions }) => Object.keys(actions.requestedToolConfirmations ?? {})));
    this.#held = [...held, ...resumed, ...begun].filter(
      (call) => !isInner(call) && !results.has(call.id) && !asked.has(call.id),
    );
    const calls: TurnCall[] = [...continued, ...resumed, ...begun];
    return calls
      .filter((call) => !isInner(call) || call.failure !== "not_run")
      .map((call) => {
        const response = (isInner(call) ? call : results.get(call.id))?.response;
        return response ? { ...call, outcome: outcomeOf(response) } : call;
      });
  }
}
