import type { Agent } from "../core/agent.js";
import type { PendingCall } from "../core/event.js";
import type { Position } from "../core/position.js";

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
