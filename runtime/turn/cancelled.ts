// The reasons for which a run is cancelled.

import { AdkError, type AdkErrorOptions } from "../core/error.js";
import { onAbort } from "../values/on-abort.js";
import type { Cancellation } from "./cancellation.js";

export function cancelled(why: string, options?: AdkErrorOptions): AdkError {
  return new AdkError("agent", `the run was cancelled: ${why}`, options);
}

export function sessionDeleted(): AdkError {
  return cancelled("its session was deleted", { code: "session_deleted" });
}

/** Cancels when the caller's signal aborts, or at once if it has. Returns the function that stops watching it. */
export function cancelAtSignal(cancellation: Cancellation, signal: AbortSignal | undefined): (() => void) | undefined {
  if (!signal) return undefined;
  const cancel = (): void => cancellation.cancel(cancelled("its signal aborted", { cause: signal.reason }));
  if (signal.aborted) cancel();
  return onAbort(signal, cancel);
}
