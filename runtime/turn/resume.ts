import type { Agent } from "../core/agent.js";
import { AdkError } from "../core/error.js";
import type { Position, PositionOf } from "../core/position.js";
import { getOwn } from "../values/json.js";

export function changedSincePause(agentName: string): AdkError {
  return new AdkError(
    "session",
    `the run stopped in "${agentName}", but the agents have changed since; send a new message`,
  );
}

/** The position to go on from, if there is one. It must be of the kind that the agent now is. */
export function resumeAs<Kind extends Position["kind"]>(
  kind: Kind,
  position: Position | undefined,
): PositionOf<Kind> | undefined {
  if (position && position.kind !== kind) throw changedSincePause(position.agent);
  return position as PositionOf<Kind> | undefined;
}

/** Where `child` stood within a paused agent. */
export function pausedInside(
  { agent, inner }: Extract<Position, { inner: object }>,
  child: Agent | undefined,
): Position {
  const position = child && getOwn(inner, child.name);
  if (!position) throw changedSincePause(agent);
  return position;
}

/** A stored position in today's form. Those of format 1 have the same fields, from which their kind follows. */
export function readPosition(stored: Position): Position {
  if (stored.kind !== undefined) return stored;
  const { transfer, step, turns, since, inner = {} }: UntaggedPosition = stored;
  if (transfer) return { ...(stored as PositionOf<"transfer">), kind: "transfer", transfer: readPosition(transfer) };
  const kinds = { step, calls: turns, agent_call: since };
  const [kind = "branches"] = Object.entries(kinds).find(([, field]) => field !== undefined) ?? [];
  const read = Object.entries(inner).map(([key, position]) => [key, readPosition(position)]);
  return { ...(stored as object), kind, inner: Object.fromEntries(read) } as Position;
}

interface UntaggedPosition {
  readonly transfer?: Position;
  readonly step?: number;
  readonly turns?: number;
  readonly since?: number;
  readonly inner?: Readonly<Record<string, Position>>;
}
