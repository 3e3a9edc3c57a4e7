import type { UserKey } from "../../core/store.js";
import { FairQueue } from "../fair-queue.js";

export type Size = "small" | "medium" | "large";

interface Move {
  readonly user: string;
  start(): void;
}

/**
 * A durable store takes and gives an image whole, in plain memory. So a lane moves two images at a time, and never two
 * of one user. Users take turns, and small images wait for no lane.
 */
const lanes = { medium: new FairQueue<Move>(1), large: new FairQueue<Move>(1) };

export function classify(bytes: number): Size {
  if (bytes < 4 * 2 ** 20) return "small";
  return bytes < 32 * 2 ** 20 ? "medium" : "large";
}

export async function inLane<Result>(size: Size, owner: UserKey, work: () => Promise<Result>): Promise<Result> {
  if (size === "small") return work();
  const lane = lanes[size];
  const user = JSON.stringify([owner.appName, owner.userId]);
  await new Promise<void>((start) => {
    lane.add({ user, start });
    advance(lane);
  });
  try {
    return await work();
  } finally {
    lane.ended(user);
    lane.sendToBack(user);
    advance(lane);
  }
}

function advance(lane: FairQueue<Move>): void {
  for (const move of lane.next()) {
    lane.delete(move);
    lane.started(move.user);
    move.start();
  }
}
