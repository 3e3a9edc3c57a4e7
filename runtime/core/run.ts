import type { ErrorCode } from "./error.js";
import type { PendingCall } from "./event.js";
import type { Stand } from "./position.js";
import type { SessionKey } from "./store.js";

export type RunStatus = "running" | "paused" | "done" | "failed" | "cancelled";

export interface RunKey extends SessionKey {
  readonly runId: string;
}

export interface BackgroundOptions {
  /** Told of each run that fails or is interrupted here. The log records a failure either way. */
  readonly onError?: ((error: unknown, run: RunKey) => void) | undefined;
}

/** Takes background runs to the workers that will continue them. */
export interface RunQueue {
  /**
   * Resolves once the run is sure to reach a worker. `stage` differs for each answer to a pause. It is called just
   * before the request is stored, so a worker may find that there is no such run.
   */
  add(run: RunKey, stage: number): Promise<void>;
}

/** What the events of a durable run hold besides, so that any process can tell how it stands and go on with it. */
export interface RunNote {
  /** On the request that begins the run, or that answers its pause. */
  start?: {
    readonly agent: string;
    readonly scopes?: readonly string[] | undefined;
    readonly stream: boolean;
    readonly isBackground: boolean;
    /** Set when the process that took the request does not run it. */
    readonly isQueued: boolean;
  };
  /** A process goes on with the run. */
  attempt?: true;
  /** The agents that have moved since the last event. */
  marks?: Mark[];
  /** The id of a call that is about to run, where the log would otherwise say that it has not. */
  running?: string;
  /** The run has stopped at the event's `resume` for another process to go on, with these calls still to be asked about. */
  handOver?: readonly PendingCall[];
  end?: Exclude<RunStatus, "running">;
  /** The code of the error that it failed with. */
  code?: ErrorCode | undefined;
}

/** A change in where one agent run stands. Each attempt numbers its agent runs from 1. */
export interface Mark {
  readonly run: number;
  /** In its first mark: the number of the run above it, or 0, and its key among that one's. */
  readonly under?: readonly [parent: number, key: string];
  /** In its first mark: whether it goes on from the run that had its key. Otherwise it begins anew, and has a stand. */
  readonly isResumed?: boolean;
  at?: Stand;
  /** The tokens that it has used, if it has a limit. */
  spent?: number;
}
