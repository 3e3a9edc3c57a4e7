import type { UserKey } from "../../core/store.js";
import { queueUser } from "../scheduling/fair-queue.js";
import { Scheduler } from "../scheduling/scheduler.js";

const MEDIUM_BYTES = 4 * 2 ** 20;
const LARGE_BYTES = 32 * 2 ** 20;

/**
 * A durable store takes and gives an image whole, in plain memory. So a lane moves two images at a time, and never two
 * of one user. Users take turns, and small images wait for no lane.
 */
const lanes = { medium: new Scheduler(1), large: new Scheduler(1) };

export function inLane<Result>(bytes: number, owner: UserKey, work: () => Promise<Result>): Promise<Result> {
  if (bytes < MEDIUM_BYTES) return work();
  return (bytes < LARGE_BYTES ? lanes.medium : lanes.large).run(queueUser(owner), undefined, work);
}
