import type { Part } from "./content.js";
import type { Steering } from "./event.js";

/**
 * Where one agent stood when the run stopped. A pause stores the tree of them, and a durable run's marks give one for any
 * event. Any process can go on from it.
 */
export type Position = { readonly agent: string; readonly spent?: number } & (
  | {
      /** An agent of any kind that had done nothing yet, or only its `before_agent` hooks. */
      readonly kind: "start";
      readonly hasHooksDone: boolean;
    }
  | {
      /** An agent of any kind whose own work was over. */
      readonly kind: "end";
      readonly escalated: boolean;
      /** How many of its `after_agent` hooks had run, unless nothing at all was left. */
      readonly hooksDone: number | "all";
    }
  | {
      /** A call agent whose call had failed, which fails the run. */
      readonly kind: "failure";
      readonly message: string;
    }
  | {
      /** A custom agent, which cannot go on. */
      readonly kind: "handler";
    }
  | {
      /** A model agent, among the calls of its last reply. */
      readonly kind: "calls";
      /** How many model calls it had made. */
      readonly turns: number;
      /** The length of the log when it began. */
      readonly since: number;
      /** What its finished calls asked for, to take effect once the others finish. */
      readonly steering: Steering;
      /** The calls within which an agent or code paused, by id. */
      readonly inner: Readonly<Record<string, Position>>;
    }
  | {
      /** One call of a sandbox. `agent` is the caller. The code itself waits in the session's image store. */
      readonly kind: "code";
      readonly sandbox: string;
      /** Whether any of the code has run. If none has, it waits for other code in the same REPL. */
      readonly hasRun: boolean;
      /** The ids of the calls that wait for approval, its own or beneath its agents. */
      readonly pending: readonly string[];
      /** What its finished inner calls asked for and attached, for its result. */
      readonly steering: Steering;
      readonly attachments: readonly Part[];
      /** The inner calls beneath which an agent paused, by id. */
      readonly inner: Readonly<Record<string, Position>>;
    }
  | {
      /** One call of an agent as a tool. `agent` is the caller. */
      readonly kind: "agent_call";
      /** The called agent, by name. */
      readonly inner: Readonly<Record<string, Position>>;
    }
  | {
      /** An agent of any kind that had handed the conversation on. */
      readonly kind: "transfer";
      readonly turns: number;
      readonly transfer: Position;
    }
  | {
      /** A sequence or a loop. */
      readonly kind: "step";
      /** How many agents it had finished. */
      readonly step: number;
      /** The agent that paused, by name. */
      readonly inner: Readonly<Record<string, Position>>;
    }
  | {
      /** A parallel agent. */
      readonly kind: "branches";
      /** What its finished branches asked for, to take effect once the others finish. */
      readonly steering: Steering;
      /** Whether a branch that `inner` lacks has yet to start. Otherwise it has ended. */
      readonly listsEnded?: boolean;
      /** The branches that paused, by name. */
      readonly inner: Readonly<Record<string, Position>>;
    }
  | {
      /** An agent that makes one call with no model. */
      readonly kind: "call";
      readonly id: string;
      /** That call, by id, if code paused within it. */
      readonly inner: Readonly<Record<string, Position>>;
    }
  | {
      /** A switch. */
      readonly kind: "case";
      /** The agent that it chose, by name. */
      readonly inner: Readonly<Record<string, Position>>;
    }
  | {
      /** A map. The log holds its items, and the results so far, under the id `map`. */
      readonly kind: "items";
      readonly map: string;
      /** The index of the first item that has not started. */
      readonly next: number;
      /** The items that paused, by index. */
      readonly inner: Readonly<Record<string, Position>>;
    }
);

export type PositionOf<Kind extends Position["kind"]> = Extract<Position, { readonly kind: Kind }>;

/** One agent's part of a position, without those beneath it. */
export type Stand = Without<Position, "inner" | "transfer">;

export type Without<Union, Key extends string> = Union extends unknown ? Omit<Union, Key> : never;

/** The positions directly beneath this one, by their keys. A transfer's target has the empty key. */
export function positionsBeneath(position: Position): Readonly<Record<string, Position>> {
  if (position.kind === "transfer") return { "": position.transfer };
  return "inner" in position ? position.inner : {};
}
