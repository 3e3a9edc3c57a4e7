import type { AppDeclaration } from "../../runtime/app/declaration.js";
import type { FunctionCall } from "../../runtime/core/content.js";
import type { Event, PendingCall } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import type { App } from "../load-app.js";
import { isInner, type TurnCall, TurnCalls } from "./turn-calls.js";

/** No handler of a spec can have this name. */
const HOOK = "the test's watch";

/** Follows the calls of one test. The log cuts an inner call's large arguments, so a hook takes them whole. */
export class CallWatch {
  readonly #arguments = new Map<string, JsonObject>();
  readonly #turns = new TurnCalls();

  /** The declaration, with the hook before each model agent's own. */
  hooked(declaration: AppDeclaration): AppDeclaration {
    const agents = Object.entries(declaration.agents).map(([name, agent]) => {
      const hooks = { ...agent.hooks, beforeTool: [HOOK, ...(agent.hooks?.beforeTool ?? [])] };
      return [name, agent.kind === "model" ? { ...agent, hooks } : agent];
    });
    return { ...declaration, agents: Object.fromEntries(agents) };
  }

  /** The app's handlers, and the hook. */
  handlers({ options: { handlers } }: App): object {
    const hook = ({ id, args }: FunctionCall): void => void this.#arguments.set(id, args);
    return { ...handlers, [HOOK]: hook };
  }

  /** The calls that count in the next turn. `pending` are those that wait at its end. */
  callsOf(
    events: readonly Event[],
    approved: readonly PendingCall[] | undefined,
    pending: readonly PendingCall[],
  ): TurnCall[] {
    for (const { id, args } of pending) this.#arguments.set(id, args);
    return this.#turns
      .next(events, approved)
      .map((call) => (isInner(call) ? { ...call, args: this.#arguments.get(call.id) ?? call.args } : call));
  }
}
