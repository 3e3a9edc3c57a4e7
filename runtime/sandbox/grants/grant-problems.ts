// The one check of a sandbox's grants. It does no I/O, so the build, the constructors and the runner all share it.

import { isWheel } from "../../../packaging/locked-wheel.js";
import { CAPABILITIES, DEFAULT_ENGINE, type EngineName } from "../engines/capabilities.js";
import { type FunctionFacts, type FunctionProblem, functionProblems } from "./function-problems.js";
import type { Grants, Mount } from "./grants.js";
import { limitProblem } from "./limits.js";
import { mountDanger, type ProtectedPaths } from "./mount-danger.js";
import { ARTIFACTS, isWithin, mountPathProblem } from "./mount-paths.js";

/** Grants as the check reads them. Each mount's `from` is absolute. */
export interface GrantFacts extends Omit<Grants, "env" | "functions"> {
  readonly env?: Readonly<Record<string, unknown>> | undefined;
  readonly functions?: readonly FunctionFacts[] | undefined;
}

export interface GrantProblem {
  /** The code of the build's diagnostic. */
  readonly code:
    | FunctionProblem["code"]
    | "invalid-mount-path"
    | "invalid-name"
    | "invalid-value"
    | "mount-exposes-code"
    | "mount-exposes-store"
    | "overlapping-mounts"
    | "unsupported-by-engine";
  /** Where it is in the facts. */
  readonly at: readonly (string | number)[];
  /** Whether the key at that place is at fault, and not its value. */
  readonly inKey?: boolean;
  readonly message: string;
}

export function* grantProblems(facts: GrantFacts, guarded: ProtectedPaths): Generator<GrantProblem> {
  const {
    engine = DEFAULT_ENGINE,
    mounts = {},
    artifacts,
    env = {},
    functions = [],
    packages = [],
    limits = {},
  } = facts;
  yield* engineProblems(facts);
  yield* mountProblems(mounts, artifacts ? [ARTIFACTS] : [], CAPABILITIES[engine].systemFolders, guarded);
  yield* envProblems(env);
  for (const [index, problem] of functionProblems(functions, engine)) yield { ...problem, at: ["functions", index] };
  yield* repeatedPackages(packages.filter(isWheel));
  for (const [key, value] of Object.entries(limits)) {
    const message = limitProblem(key, value, CAPABILITIES[engine]);
    if (message) yield { code: "invalid-value", at: ["limits"], message };
  }
}

function* engineProblems({ engine = DEFAULT_ENGINE, clock, packages = [] }: GrantFacts): Generator<GrantProblem> {
  const { withholdsClock, locks } = CAPABILITIES[engine];
  const code = "unsupported-by-engine";
  if (!clock && !withholdsClock) {
    const message = `the ${engine} engine cannot hide the date and time; grant them with clock: true`;
    yield { code, at: [clock === undefined ? "engine" : "clock"], message };
  }
  const foreign = packages.find((locked) => isWheel(locked) !== (locks === "wheels"));
  const message =
    packagesProblem(engine) ?? (foreign && `${foreign.name} was locked for another engine than ${engine}`);
  if (message && packages.length > 0) yield { code, at: ["packages"], message };
}

/** Why an engine takes no packages, or `undefined` when it takes some. The build asks before it has locked any. */
export function packagesProblem(engine: EngineName): string | undefined {
  return CAPABILITIES[engine].locks === "nothing" ? `the ${engine} engine has no packages` : undefined;
}

function* mountProblems(
  mounts: Readonly<Record<string, Mount>>,
  taken: readonly string[],
  systemFolders: readonly string[],
  guarded: ProtectedPaths,
): Generator<GrantProblem> {
  const earlier = [...taken];
  for (const [path, { from, access }] of Object.entries(mounts)) {
    const key = { at: ["mounts", path], inKey: true };
    const problem = mountPathProblem(path, systemFolders);
    const overlapped = earlier.find((other) => isWithin(other, path) || isWithin(path, other));
    if (problem) {
      yield { code: "invalid-mount-path", ...key, message: `the mount path ${JSON.stringify(path)} ${problem}` };
    } else if (overlapped) {
      const message = `the mounts ${overlapped} and ${path} overlap; neither may lie inside the other`;
      yield { code: "overlapping-mounts", ...key, message };
    } else {
      earlier.push(path);
    }
    const danger = mountDanger(from, access, guarded);
    if (!danger) continue;
    const message = `the mount ${path} ${danger.reason}`;
    yield { code: `mount-exposes-${danger.kind}`, at: ["mounts", path, "from"], message };
  }
}

function* envProblems(env: Readonly<Record<string, unknown>>): Generator<GrantProblem> {
  for (const [name, value] of Object.entries(env)) {
    const at = ["env", name];
    if (!/^[^=\0\p{Cs}]+$/u.test(name)) {
      const message = `${JSON.stringify(name)} cannot name a variable: it is empty or holds =`;
      yield { code: "invalid-name", at, inKey: true, message };
    }
    if (typeof value !== "string" || /[\0\p{Cs}]/u.test(value)) {
      yield { code: "invalid-value", at, message: `the variable ${name} must be Unicode text with no NUL character` };
    }
  }
}

function* repeatedPackages(listed: readonly { readonly name: string }[]): Generator<GrantProblem> {
  const seen = new Set<string>();
  for (const [index, { name }] of listed.entries()) {
    const message = `the package "${name}" is listed twice`;
    if (seen.has(name)) yield { code: "name-collision", at: ["packages", index], message };
    seen.add(name);
  }
}
