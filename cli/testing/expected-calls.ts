import { type FunctionCall, functionCallsOf } from "../../runtime/core/content.js";
import type { Event } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { isInner, type TurnCall, TurnCalls } from "./turn-calls.js";

/** Chooses the calls that a saved test expects in each turn of one conversation. */
export class ExpectedCalls {
  readonly #turns = new TurnCalls();
  /** The calls that had no other beside them. The inner calls of any other come in no fixed order. */
  readonly #lone = new Set<string>();

  /** Code may call a function thousands of times, so only its first call of each is expected, and those that wait. */
  next(events: readonly Event[], approved: readonly FunctionCall[] | undefined): TurnCall[] {
    for (const [first, second] of events.map(({ content }) => functionCallsOf(content)))
      if (first && !second) this.#lone.add(first.id);
    // A call that never ran may name a tool that does not exist, which an expectation must not. One that was cut short may not be again.
    const failures = events.flatMap(({ actions }) => Object.entries(actions.failedCalls ?? {}));
    const unrepeatable = new Set(failures.filter(([, failure]) => failure !== "threw").map(([id]) => id));
    const seen = new Set<string>();
    return this.#turns.next(events, approved).flatMap((call) => {
      if (!isInner(call)) return unrepeatable.has(call.id) ? [] : call;
      const key = `${call.within} ${call.name}`;
      if (call.failure || !this.#lone.has(call.within) || (seen.has(key) && call.status !== "waiting")) return [];
      seen.add(key);
      return { ...call, args: plainArguments(call.args) };
    });
  }
}

/** Those that the log cannot have cut. It may cut a list or an object, and a text that it cuts gains line breaks. */
function plainArguments(args: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(args).filter(([, value]) => typeof value !== "object" && !String(value).includes("\n")),
  );
}
