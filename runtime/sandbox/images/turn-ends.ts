import type { HeldSession } from "../../core/context.js";
import type { Event } from "../../core/event.js";
import { hasRunSince } from "../sessions/has-run.js";
import type { SandboxSetting } from "../sessions/setting.js";
import type { Checkpoint, TurnEnd } from "./checkpoint.js";

/** What a REPL goes on from. */
export interface Start {
  /** The latest of a checkpoint's two ends that no rewind has taken back. */
  readonly end: TurnEnd | undefined;
  /** What the next save keeps beside its own image. */
  readonly earlier: TurnEnd | undefined;
  /** Whether code that stands has run since `end`, so that its variables are missing. */
  readonly isBehind: boolean;
  readonly wasRewound: boolean;
}

export function startFrom(checkpoint: Checkpoint | undefined, held: HeldSession, setting: SandboxSetting): Start {
  const { events } = held;
  const lastOf = ({ logLength }: TurnEnd): Event => events[logLength - 1] as Event;
  const hasRewind = events
    .slice(checkpoint?.logLength ?? 0)
    .some(({ actions }) => actions.rewindBeforeInvocationId !== undefined);
  const standing = hasRewind ? new Set(held.standing) : undefined;
  const end = [checkpoint, checkpoint?.earlier].find((one) => one && (!standing || standing.has(lastOf(one))));
  const since = events.slice(end?.logLength ?? 0).filter((event) => !standing || standing.has(event));
  // A run that has paused is saved more than once, and a rewind takes back all of it.
  const isSameRun = end && lastOf(end)?.invocationId === events.at(-1)?.invocationId;
  return {
    end,
    earlier: isSameRun ? checkpoint?.earlier : end && withoutProcess(end),
    isBehind: hasRunSince(since, 0, setting),
    wasRewound: end !== checkpoint,
  };
}

/** An image's process goes on with later calls, so only its pieces hold this end. */
function withoutProcess({ image, loss, logLength }: TurnEnd): TurnEnd {
  return { image: image?.live ? { ...image, live: undefined } : image, loss, logLength };
}
