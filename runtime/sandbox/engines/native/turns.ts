import { availableParallelism } from "node:os";
import { Turns } from "../../turns.js";

/** Every native sandbox in the process runs its calls in these. */
export const nativeTurns: Turns = new Turns(Math.max(16, 4 * availableParallelism()));
