import { getOwn } from "../../values/json.js";
import type { Capabilities } from "../engines/capabilities.js";
import type { SandboxLimits } from "./grants.js";

/** The most that the arguments of one host function's call may take, as JSON. */
export const MAX_ARGUMENT_BYTES: number = 16 * 2 ** 20;

/** An agent has no timeout of its own, so the default deadline counts it as a function that takes this long. */
export const AGENT_MS: number = 5 * 60_000;

const DAY_MS = 24 * 3_600_000;
/** The default deadline has room for this many calls of the slowest host function, each taking all of its time. */
const SLOW_CALLS = 3;

/** The limits that hold, given the ones that were set and the sandbox's host functions. */
export function completeLimits(
  given: Partial<SandboxLimits> = {},
  functions: readonly { readonly timeoutMs?: number | undefined }[] = [],
): SandboxLimits {
  const limit = (key: keyof SandboxLimits, fallback: number): number => Math.floor(given[key] ?? fallback);
  const timeoutMs = limit("timeoutMs", 30_000);
  const functionTimeoutMs = limit("functionTimeoutMs", 30_000);
  const slowestMs = functions.reduce((most, host) => Math.max(most, host.timeoutMs ?? 0), functionTimeoutMs);
  return {
    timeoutMs,
    deadlineMs: limit("deadlineMs", Math.min(timeoutMs + SLOW_CALLS * slowestMs, DAY_MS)),
    memoryBytes: limit("memoryBytes", 256 * 2 ** 20),
    outputBytes: limit("outputBytes", 2 ** 20),
    functionTimeoutMs,
    sessions: Math.max(limit("sessions", 100), 1),
    diskBytes: limit("diskBytes", 2 ** 30),
  };
}

/** Why this limit cannot be set to this value, or `undefined` when it can. */
export function limitProblem(key: string, value: unknown, engine: Capabilities): string | undefined {
  const ranges: Record<keyof SandboxLimits, readonly [least: number, most: number]> = {
    timeoutMs: [1, DAY_MS],
    deadlineMs: [1, DAY_MS],
    memoryBytes: [2 ** 20, engine.maxMemoryBytes],
    outputBytes: [1, 64 * 2 ** 20],
    functionTimeoutMs: [1, DAY_MS],
    sessions: [0, Number.POSITIVE_INFINITY],
    diskBytes: [0, Number.POSITIVE_INFINITY],
  };
  const range = getOwn(ranges, key);
  if (!range) return `there is no limit ${key}; the limits are ${Object.keys(ranges).join(", ")}`;
  const [least, most] = range;
  const fits = value === undefined || (typeof value === "number" && value >= least && value <= most);
  return fits ? undefined : `limits.${key} must be from ${least} to ${most}`;
}
