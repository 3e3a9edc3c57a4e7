import { setImmediate } from "node:timers/promises";
import { sharedPager } from "./pager.js";

const BYTES_BETWEEN_PAUSES = 4 * 2 ** 20;
/** What a step costs beside its bytes, so that many small ones pause too. */
const STEP_BYTES = 8192;

/** For work over many bytes. It awaits the returned function after each step, which lets others have the event loop. */
export function pacing(): (bytes: number) => Promise<void> {
  let sincePause = 0;
  return async (bytes) => {
    await sharedPager.makeRoom();
    sincePause += STEP_BYTES + bytes;
    if (sincePause < BYTES_BETWEEN_PAUSES) return;
    sincePause = 0;
    await setImmediate();
  };
}
