import { endCalls, exchange, hasCalls } from "./exchanges.js";
import { natives, send } from "./natives.js";
import { Exit } from "./node/process.js";
import { dropIntervals, dropTimers, hasTimeoutBy, hasTimers, now, queueDueTimer, untilNextTimerMs } from "./timers.js";

const NEVER_SETTLES = "The code awaits a promise that nothing can settle, since no call or timer is left.";
const INTERVAL_STOPPED = "An interval was stopped, because the code had ended. To wait for one, await a promise.\n";
/** How long code that has ended waits for its timeouts, in all. The time that its host functions take does not count. */
const TIMEOUT_GRACE_MS = 1000;
const TIMEOUT_DROPPED = `A timeout was dropped, because it was not due within ${TIMEOUT_GRACE_MS} ms of the code's end. To wait for one, await a promise.\n`;
/** Failed code that answers each stopped call with another, as a retry does, is given up after this many rounds. */
const STOPPING_ROUNDS = 20;

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof Error && error.name === "InternalError" && error.message === "out of memory";
}

/** Gives the value of `start`'s promise, once no call is left and no timeout is near. Nothing that it began outlasts this. */
export function runToEnd(start: () => Promise<unknown>, maxArgumentBytes: number): unknown {
  let outcome: { value: unknown } | { error: unknown } | undefined;
  async function watch(): Promise<void> {
    try {
      outcome = { value: await start() };
    } catch (error) {
      outcome = { error };
    }
  }
  try {
    // Within a job, the code has none of the guest's frames to unwind.
    queueMicrotask(watch);
    natives.runJobs();
    while (!outcome && (hasCalls() || hasTimers())) {
      awaitEvent(maxArgumentBytes);
      natives.runJobs();
    }
    if (outcome && "error" in outcome) throw outcome.error;
    finishWork(maxArgumentBytes);
    natives.throwUnhandled();
    if (!outcome) throw new Error(NEVER_SETTLES);
    return outcome.value;
  } catch (error) {
    // Settling a call must not wake code that has exited, or that failed from outside while it was waiting.
    if (!isOutOfMemory(error)) abandonWork(outcome !== undefined && !(error instanceof Exit));
    throw error;
  }
}

/** Waits for a reply or a timer, and queues the jobs that follow from it. */
function awaitEvent(maxArgumentBytes: number): void {
  const waitMs = untilNextTimerMs();
  if (hasCalls()) exchange(maxArgumentBytes, waitMs);
  else if (waitMs) natives.sleep(waitMs);
  queueDueTimer();
}

/** Runs what the code has begun and not awaited. */
function finishWork(maxArgumentBytes: number): void {
  if (!hasCalls() && !hasTimers()) return;
  let deadlineMs = now() + TIMEOUT_GRACE_MS;
  let stoppedInterval = false;
  for (;;) {
    if (!hasTimeoutBy(deadlineMs)) {
      if (dropIntervals()) stoppedInterval = true;
      if (!hasCalls()) break;
    }
    const callsSinceMs = hasCalls() ? now() : undefined;
    awaitEvent(maxArgumentBytes);
    if (callsSinceMs !== undefined) deadlineMs += now() - callsSinceMs;
    natives.runJobs();
  }
  if (stoppedInterval) send(2, INTERVAL_STOPPED);
  if (hasTimers()) send(2, TIMEOUT_DROPPED);
  dropTimers();
}

/** QuickJS cannot drop a job, so those that are queued run now and not in the next call. They start no host function. */
function abandonWork(settlesCalls: boolean): void {
  for (let round = 0; ; round++) {
    while (throws(natives.runJobs));
    if (!hasCalls()) break;
    endCalls(settlesCalls && round < STOPPING_ROUNDS);
  }
  throws(natives.throwUnhandled);
  dropTimers();
}

function throws(action: () => void): boolean {
  try {
    action();
    return false;
  } catch (error) {
    if (isOutOfMemory(error)) throw error;
    return true;
  }
}
