import type { AgentRun } from "./agent-run.js";
import { AdkError } from "./error.js";
import { type PendingCall, type Position, USER } from "./event.js";
import type { Hooks } from "./hooks.js";
import type { StateSchema } from "./state.js";
import type { SessionKey } from "./store.js";

/** How one agent's run ended. */
export type Outcome =
  | { readonly kind: "done" }
  | { readonly kind: "escalated" }
  | { readonly kind: "transfer"; readonly to: Agent }
  | Paused;

export interface Paused {
  readonly kind: "paused";
  readonly position: Position;
  readonly pending: readonly PendingCall[];
}

/** An outcome once any transfer has been followed. */
export type Settled = Exclude<Outcome, { kind: "transfer" }>;

export const DONE = { kind: "done" } as const;

/** `Output` types `ask().output`, and `S` the state that a run takes. */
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
  /** Publishes events through `run.emit`. To write an agent as a stream of events, use `customAgent`. */
  run(run: AgentRun): Promise<Outcome>;
  /** The host folders that its own tools can reach. */
  readonly hostFolders?: readonly string[];
  close?(): Promise<void>;
  forgetSession?(key: SessionKey): Promise<void>;
  /** Never set: it only carries the type parameters. */
  readonly types?: { readonly output: Output; readonly state: S };
}

/** What every kind of agent takes. */
export interface AgentOptions<S> {
  readonly name: string;
  readonly description?: string | undefined;
  readonly hooks?: Hooks<S> | undefined;
  readonly stateSchema?: StateSchema | undefined;
}

export function commonFields<S>(
  options: AgentOptions<S>,
): Pick<Agent, "name" | "description" | "hooks" | "stateSchema"> {
  const { name, description = "", hooks, stateSchema } = options;
  if (name === USER || !/^[^/:]+$/.test(name)) {
    throw new AdkError(
      "config",
      `an agent cannot be named ${JSON.stringify(name)}: a name is not "user" and has no "/" or ":"`,
    );
  }
  // The state's type is the author's promise, which the state schema keeps at run time.
  return { name, description, hooks: hooks as Hooks | undefined, stateSchema };
}

/** `root` and all that it can reach, by name. */
export function agentsFrom(root: Agent, next: (agent: Agent) => readonly Agent[]): Map<string, Agent> {
  const agents = new Map([[root.name, root]]);
  for (const agent of agents.values()) {
    for (const reached of next(agent)) {
      if ((agents.get(reached.name) ?? reached) !== reached)
        throw new AdkError("config", `two agents are named "${reached.name}"`);
      agents.set(reached.name, reached);
    }
  }
  return agents;
}
