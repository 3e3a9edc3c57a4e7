import { availableParallelism } from "node:os";
import { Scheduler } from "../../scheduling/scheduler.js";

/** Every native sandbox in the process shares these places. */
export const nativeScheduler: Scheduler = new Scheduler(Math.max(16, 4 * availableParallelism()));
