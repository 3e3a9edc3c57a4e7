import type { Hooks } from "./hooks.js";
import type { JsonSchema } from "./json-schema.js";
import type { AnyState, StateSchema } from "./state.js";
import type { SessionKey } from "./store.js";
import type { Tool } from "./tool.js";

/** Registered, since the command may run the agents of a project's own copy of adk-gen. */
export const BEHAVIOUR: unique symbol = Symbol.for("adk-gen.behaviour");

/**
 * Made by a generated factory, or by `modelAgent` and its kin. For logic of your own, use `customAgent`.
 * `Output` types `ask().output`, and `S` the state that a run takes.
 */
export interface Agent<Output = unknown, S = unknown> {
  /** Unique among the agents that a runner can reach. */
  readonly name: string;
  /** Shown to a model that may call this agent or transfer to it. */
  readonly description: string;
  /** Every agent that this one can start: its steps, its agent tools and its transfer targets. */
  readonly subAgents: readonly Agent[];
  /** The agents that this one's model may hand the conversation to. */
  readonly transferTargets?: readonly Agent[];
  readonly hooks?: Hooks | undefined;
  /** Read from the root agent. Without it, any key may hold any JSON value. */
  readonly stateSchema?: StateSchema | undefined;
  readonly limits?: RunLimits | undefined;
  /** The schema of what it gives when it is called as a tool, where that is known. */
  readonly response?: JsonSchema | undefined;
  /** Set by the workflows whose result follows from the order or the number of their agents' runs. */
  readonly flow?: "sequence" | "map";
  /** The state key that it saves its result as. */
  readonly saveAs?: string | undefined;
  /** Set by a map and a custom agent. A map above it does not reserve its sub-agents' `saveAs` keys for each item. */
  readonly hidesSaves?: boolean;
  /** How it runs, which only the runtime may know. */
  readonly [BEHAVIOUR]: unknown;
  /** Its own tools and those of its toolsets, as far as they are known before a run. */
  readonly knownTools?: readonly Tool[];
  /** What its Standard Schema, if it has one, makes of the text of a stored answer. */
  parseOutput?(text: string): Promise<unknown>;
  /** Values that are removed from every error that a model or a client reads. */
  secrets?(): readonly string[];
  close?(): Promise<void>;
  forgetSession?(key: SessionKey): Promise<void>;
  /** Never set: it only carries the type parameters. */
  readonly types?: { readonly output: Output; readonly state: S };
}

/** What every kind of agent takes. */
export interface AgentOptions<S = AnyState> {
  readonly name: string;
  readonly description?: string | undefined;
  readonly hooks?: Hooks<S> | undefined;
  readonly stateSchema?: StateSchema | undefined;
  readonly limits?: RunLimits | undefined;
}

export interface RunLimits {
  /** The most tokens, in and out, of one run of the agent with all the agents beneath it. */
  readonly tokens?: number | undefined;
}
