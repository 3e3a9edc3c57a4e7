import type { Part } from "./content.js";
import type { Steering } from "./event.js";

/** Where one agent stood when the run paused. A pause stores the tree of them, from which any process can go on. */
export type Position = { readonly agent: string } & (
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
