import type { UserKey } from "../../core/store.js";
import { FairQueue } from "../fair-queue.js";

const MEDIUM_BYTES = 4 * 2 ** 20;
const LARGE_BYTES = 32 * 2 ** 20;

interface Move {
  readonly user: string;
  start(): void;
}

/**
 * A durable store takes and gives an image whole, in plain memory. So a lane moves two images at a time, and never two
 * of one user. Users take turns, and small images wait for no lane.
 */
const lanes = { medium: new FairQueue<Move>(1), large: new FairQueue<Move>(1) };

export async function inLane<Result>(bytes: number, owner: UserKey, work: () => Promise<Result>): Promise<Result> {
  if (bytes < MEDIUM_BYTES) return work();
  const lane = bytes < LARGE_BYTES ? lanes.medium : lanes.large;
  const user = JSON.stringify([owner.appName, owner.userId]);
  await new Promise<void>((start) => {
    lane.add({ user, start });
    lane.admit((move) => move.start());
  });
  try {
    return await work();
  } finally {
    lane.ended(user);
    lane.sendToBack(user);
    lane.admit((move) => move.start());
  }
}
