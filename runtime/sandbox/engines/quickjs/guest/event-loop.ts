import { abandonCalls, exchange, hasCalls } from "./exchanges.js";
import { natives, send } from "./natives.js";
import { dropTimers, hasTimeouts, queueDueTimer, untilNextTimerMs } from "./timers.js";

const NEVER_SETTLES = "The code awaits a promise that nothing can settle, since no call or timer is left.";
const INTERVAL_STOPPED = "An interval was stopped, because the code had ended. To wait for one, await a promise.\n";

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof Error && error.name === "InternalError" && error.message === "out of memory";
}

/** Gives the value of `start`'s promise, once no call or timeout is left. Nothing that it began outlasts this. */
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
    for (;;) {
      natives.runJobs();
      if (outcome && "error" in outcome) throw outcome.error;
      if (!hasCalls() && !hasTimeouts() && (outcome || untilNextTimerMs() === undefined)) break;
      const waitMs = untilNextTimerMs();
      if (hasCalls()) exchange(maxArgumentBytes, waitMs);
      else if (waitMs) natives.sleep(waitMs);
      queueDueTimer();
    }
    natives.throwUnhandled();
    if (!outcome) throw new Error(NEVER_SETTLES);
    if (dropTimers()) send(2, INTERVAL_STOPPED);
    return outcome.value;
  } catch (error) {
    if (!isOutOfMemory(error)) abandonWork();
    throw error;
  }
}

/** QuickJS cannot drop a job, so those that are queued run now and not in the next call. */
function abandonWork(): void {
  while (throws(natives.runJobs));
  throws(natives.throwUnhandled);
  dropTimers();
  abandonCalls();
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
