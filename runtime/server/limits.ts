import { AdkError } from "../core/error.js";
import { LONGEST_TIMER_MS } from "../values/units.js";

export interface ServerLimits {
  /** The size of a request's body, without the files in it. */
  readonly bodyBytes: number;
  /** The size of a body with its files. Where only `bodyBytes` is given, it is that. */
  readonly uploadBytes: number;
  /** Uploads and downloads larger than `bodyBytes` at once. An upload counts until its run ends. */
  readonly transfers: number;
  /** The same, for one user that `authenticate` named. */
  readonly transfersPerUser: number;
  /** How deeply a body's objects and arrays may nest. */
  readonly depth: number;
  /** How many JSON values a body may hold, from a user that `authenticate` named. Nothing else runs while they are read. */
  readonly valuesPerUser: number;
  /** Runs at once, with those that wait for their session. */
  readonly runs: number;
  /** Runs at once for one user that `authenticate` named. */
  readonly runsPerUser: number;
  /** How long, in all, one streamed run waits for its client to read, and how long any other response waits at a time. */
  readonly readerWaitMs: number;
}

const DEFAULT_LIMITS: ServerLimits = {
  bodyBytes: 10 * 2 ** 20,
  // In base64, a file of 50 MiB takes 67.
  uploadBytes: 72 * 2 ** 20,
  transfers: 4,
  transfersPerUser: 2,
  depth: 64,
  valuesPerUser: 100_000,
  runs: 512,
  runsPerUser: 16,
  readerWaitMs: 60_000,
};

/** `readerWaitMs` is a timer's delay, and no other limit needs to be larger than that can be. */
const LARGEST = LONGEST_TIMER_MS;

export function limitsFrom(given: Partial<ServerLimits> = {}): ServerLimits {
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
      throw new AdkError(
        "config",
        `there is no limit "${name}" (there are: ${Object.keys(DEFAULT_LIMITS).join(", ")})`,
      );
    }
    if (!Number.isInteger(value) || value < 1 || value > LARGEST) {
      throw new AdkError("config", `the limit "${name}" must be a whole number from 1 to ${LARGEST}`);
    }
  }
  return { ...DEFAULT_LIMITS, uploadBytes: given.bodyBytes ?? DEFAULT_LIMITS.uploadBytes, ...given };
}
