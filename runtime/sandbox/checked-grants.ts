import { mkdirSync, realpathSync, statSync } from "node:fs";
import { AdkError, messageOf } from "../core/error.js";
import type { Tool } from "../core/tool.js";
import { LONGEST_TIMER_MS } from "../values/units.js";
import {
  DEFAULT_LIMITS,
  type Grants,
  type LockedWheel,
  type Mount,
  type MountAccess,
  type SandboxLimits,
} from "./grants.js";
import { mountPathProblem } from "./mount-paths.js";
import { hostFunctionNameProblem } from "./python/names.js";

export interface CheckedMount {
  readonly path: string;
  /** The host folder's real path. */
  readonly root: string;
  readonly access: MountAccess;
  readonly perSession: boolean;
}

/** Grants that have been checked and completed. Both the description and the enforcement read this one object. */
export interface CheckedGrants {
  readonly mounts: readonly CheckedMount[];
  readonly env: Readonly<Record<string, string>>;
  readonly clock: boolean;
  readonly functions: readonly Tool[];
  readonly packages: readonly LockedWheel[];
  readonly limits: SandboxLimits;
}

const LIMIT_RANGES: Readonly<Record<keyof SandboxLimits, readonly [least: number, most: number]>> = {
  timeoutMs: [1, LONGEST_TIMER_MS],
  // The interpreter has 32-bit addresses, and needs some of them itself.
  memoryBytes: [1, 4032 * 2 ** 20],
  outputBytes: [1, 64 * 2 ** 20],
  functionTimeoutMs: [1, LONGEST_TIMER_MS],
  sessions: [0, Number.POSITIVE_INFINITY],
  diskBytes: [0, Number.POSITIVE_INFINITY],
};

/** Throws for grants that cannot be honoured, and makes the read-write folders that are missing. */
export function checkGrants(name: string, grants: Grants): CheckedGrants {
  try {
    return {
      limits: checkLimits(grants.limits ?? {}),
      env: checkEnv(grants.env ?? {}),
      clock: grants.clock ?? false,
      functions: checkFunctions(grants.functions ?? []),
      packages: checkPackages(grants.packages ?? []),
      mounts: Object.entries(grants.mounts ?? {}).map(([path, mount]) => checkMount(path, mount)),
    };
  } catch (error) {
    throw new AdkError("config", `sandbox ${name}: ${messageOf(error)}`, { cause: error });
  }
}

function checkLimits(given: Partial<SandboxLimits>): SandboxLimits {
  const limits = { ...DEFAULT_LIMITS };
  for (const key of Object.keys(LIMIT_RANGES) as (keyof SandboxLimits)[]) {
    const [least, most] = LIMIT_RANGES[key];
    const value = given[key] ?? limits[key];
    if (!(value >= least && value <= most)) throw new Error(`limits.${key} must be from ${least} to ${most}`);
    limits[key] = Math.floor(value);
  }
  return { ...limits, sessions: Math.max(limits.sessions, 1) };
}

function checkEnv(env: Readonly<Record<string, string>>): Record<string, string> {
  for (const [key, value] of Object.entries(env)) {
    if (!/^[^=\0\p{Cs}]+$/u.test(key)) throw new Error(`${JSON.stringify(key)} cannot name an environment variable`);
    if (typeof value !== "string" || /[\0\p{Cs}]/u.test(value)) {
      throw new Error(`the environment variable ${key} must be text with no NUL character`);
    }
  }
  return { ...env };
}

function checkFunctions(functions: readonly Tool[]): Tool[] {
  for (const [index, { name }] of functions.entries()) {
    const repeated = functions.findIndex((other) => other.name === name) < index;
    const problem = repeated ? "is listed twice" : hostFunctionNameProblem(name);
    if (problem) throw new Error(`the host function "${name}" ${problem}`);
  }
  return [...functions];
}

function checkPackages(wheels: readonly LockedWheel[]): LockedWheel[] {
  const repeated = wheels.find(({ name }, index) => wheels.findIndex((other) => other.name === name) < index);
  if (repeated) throw new Error(`the package "${repeated.name}" is listed twice`);
  return wheels.map((wheel) => ({ ...wheel }));
}

function checkMount(path: string, { from, access = "read-only", shared = false }: Mount): CheckedMount {
  const problem = mountPathProblem(path);
  if (problem) throw new Error(`the mount path "${path}" ${problem}`);
  const found = statSync(from, { throwIfNoEntry: false });
  if (found && !found.isDirectory()) throw new Error(`${from}, mounted at ${path}, is not a folder`);
  if (!found && access !== "read-write") throw new Error(`the folder ${from}, mounted at ${path}, does not exist`);
  if (!found) mkdirSync(from, { recursive: true });
  return { path, root: realpathSync.native(from), access, perSession: access === "read-write" && !shared };
}
