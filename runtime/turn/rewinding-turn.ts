import { randomUUID } from "node:crypto";
import type { CachedLog } from "../session/log-cache.js";
import { finishRewind, planRewind, type RewindSetting } from "../session/rewind/rewind.js";
import type { SessionLog } from "../session/session-log.js";
import type { EventSink } from "./invocation.js";
import type { Turn } from "./plan-turn.js";

/**
 * Plans a turn that follows a rewind: one that is stored, or the one by which its message replaces that of the run
 * `replaced`. Such a turn is planned on the log as it will be, so that a refusal leaves the session as it is.
 */
export async function planAfterRewind(
  setting: RewindSetting,
  cached: CachedLog,
  replaced: string | undefined,
  plan: (log: SessionLog) => Turn,
  sink: EventSink,
  invocationId: string = randomUUID(),
): Promise<{ turn: Turn; log: SessionLog }> {
  if (cached.log.unfinishedRewind) await finishRewind(setting, cached.log);
  if (replaced === undefined) return { turn: plan(cached.log), log: cached.log };
  const { event, log, commit } = await planRewind(setting, cached.log, replaced, invocationId);
  const rewind = async (): Promise<void> => {
    await commit();
    cached.log = log;
    void sink(event);
    await finishRewind(setting, log);
  };
  return { turn: { ...plan(log), invocationId, rewind }, log };
}
