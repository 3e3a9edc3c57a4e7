import type { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";

/** After a step this long, nothing more is read from any worker until the event loop has turned. */
const LONG_STEP_MS = 5;

let resting: Promise<void> | undefined;

/** Gives a worker's data to `take`. Large results that arrive together would otherwise be parsed in one stretch. */
export function readInTurns(pipe: Readable, take: (data: Buffer) => void): void {
  pipe.on("data", (data: Buffer) => {
    if (resting) {
      pipe.pause().unshift(data);
      void resting.then(() => pipe.resume());
      return;
    }
    const startMs = performance.now();
    take(data);
    if (performance.now() - startMs < LONG_STEP_MS) return;
    resting = setImmediate().then(() => {
      resting = undefined;
    });
  });
}
