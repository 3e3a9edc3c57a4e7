import { posix } from "node:path";
import { type Lock, lockPathOf, parseLock, type SandboxLock } from "../../packaging/lock.js";
import {
  parseExtras,
  parseRequirement,
  type Requirement,
  requirementText,
} from "../../packaging/requirements/requirement.js";
import { PLATFORM, PYTHON_VERSION, TARGET } from "../../packaging/requirements/target.js";
import { allows } from "../../packaging/requirements/versions.js";
import { parseWheelName } from "../../packaging/requirements/wheel-name.js";
import { messageOf } from "../../runtime/core/error.js";
import type { LockedWheel } from "../../runtime/sandbox/grants.js";
import { compact } from "../../runtime/values/json.js";
import type { Place } from "../diagnostics/diagnostic.js";
import { quote } from "../diagnostics/suggest.js";
import type * as Written from "../source/spec-types.js";
import { readText, TextFile } from "../source/text-file.js";
import type { Path } from "../source/tree.js";
import type { Lowering } from "./lowering.js";

/** One entry of a sandbox's `packages`. */
export interface PackageEntry {
  readonly requirement: Requirement;
  /** A local wheel, from the project's root. */
  readonly path?: string;
  readonly place: Place;
}

/** What a spec asks of its lock, for the command to resolve. */
export interface PackageRequest {
  readonly lockPath: string;
  readonly lock: Lock | undefined;
  readonly sandboxes: ReadonlyMap<string, readonly PackageEntry[]>;
}

const LOCAL_WHEEL = /^(?!\w+:\/\/|[\w.-]+\s*@)(.*\.whl)(?:\[([^\]]*)\])?$/;
const REBUILD = 'run "adk-gen build"';

/** The entries as the lock records them: their order and spelling change nothing. */
export function lockedRequirements(entries: readonly PackageEntry[]): string[] {
  const texts = entries.map(({ requirement, path }) =>
    requirementText(path === undefined ? requirement : { ...requirement, name: path, specifier: "" }),
  );
  return [...new Set(texts)].sort();
}

/** Reads every sandbox's `packages`, and reports a lock that does not answer them. */
export function lowerPackages(
  lowering: Lowering,
  written: Readonly<Record<string, Written.Sandbox>> = {},
): PackageRequest | undefined {
  const { source, project } = lowering;
  const reported = source.diagnostics.length;
  const sandboxes = new Map<string, PackageEntry[]>();
  for (const [name, { packages = [] }] of Object.entries(written)) {
    const entries = packages.flatMap((text, index) =>
      lowerEntry(lowering, text, ["sandboxes", name, "packages", index]),
    );
    if (entries.length > 0) sandboxes.set(name, entries);
  }
  const first = [...sandboxes.values()][0]?.[0]?.place;
  const isBroken = source.diagnostics.slice(reported).some(({ severity }) => severity === "error");
  if (!first || isBroken || source.isDamaged(["sandboxes"])) return undefined;

  const lockPath = lockPathOf(source.file.path);
  const file = readText(lockPath, project.read, () => first);
  if (!(file instanceof TextFile)) {
    if (typeof project.read(lockPath) === "string") source.report("missing-lock", first, `${file.message}; ${REBUILD}`);
    else source.diagnostics.push(file);
    return { lockPath, lock: undefined, sandboxes };
  }
  const lock = parseLock(file.text);
  if (!lock) {
    source.report("invalid-lock", first, `${lockPath} is damaged; restore it, or delete it and ${REBUILD}`);
    return undefined;
  }
  const unmet = [...sandboxes].flatMap(([name, entries]) => unmetEntry(entries, lock.sandboxes.get(name)) ?? []);
  const places = unmet.map(({ place }) => place);
  if (places.length === 0 && (lock.target !== TARGET || lock.sandboxes.size !== sandboxes.size)) places.push(first);
  for (const place of places) source.report("outdated-lock", place, `${lockPath} is out of date; ${REBUILD}`);
  return { lockPath, lock, sandboxes };
}

export function lockedWheels(request: PackageRequest | undefined, sandbox: string): LockedWheel[] | undefined {
  return request?.lock?.sandboxes
    .get(sandbox)
    ?.wheels.map(({ name, version, file, sha256, path }) =>
      compact<LockedWheel>({ name, version, file, sha256, path }),
    );
}

function unmetEntry(entries: readonly PackageEntry[], locked: SandboxLock | undefined): PackageEntry | undefined {
  if (!locked) return entries[0];
  const isMet = (entry: PackageEntry): boolean =>
    lockedRequirements([entry]).every((text) => locked.requirements.includes(text)) &&
    locked.wheels.some(
      ({ name, version, path }) =>
        name === entry.requirement.name &&
        allows(entry.requirement.specifier, version) &&
        (entry.path === undefined || entry.path === path),
    );
  const hasLeftovers =
    locked.requirements.length > lockedRequirements(entries).length ||
    locked.wheels.some(({ path }) => path !== undefined && !entries.some((entry) => entry.path === path));
  return entries.find((entry) => !isMet(entry)) ?? (hasLeftovers ? entries[0] : undefined);
}

function lowerEntry(lowering: Lowering, text: string, at: Path): PackageEntry[] {
  const { source, project } = lowering;
  const place = source.placeOf(at);
  try {
    const [, wheel, extras] = LOCAL_WHEEL.exec(text) ?? [];
    if (wheel === undefined) {
      const requirement = parseRequirement(text);
      if (!requirement) source.report("no-effect", at, "this marker is false in the sandbox, so nothing is installed");
      return requirement ? [{ requirement, place }] : [];
    }
    const path = lowering.projectPath(wheel);
    const named = parseWheelName(posix.basename(path));
    if (!named) throw new Error("a wheel's file name has the form name-1.0-py3-none-any.whl");
    if (named.rank === undefined)
      throw new Error(`the sandbox loads only pure wheels and ${PLATFORM} wheels, for Python ${PYTHON_VERSION}`);
    const found = project.read(path);
    if (typeof found === "string") source.report("unreadable-file", at, `cannot read ${path}: ${found}`);
    const requirement = { name: named.name, extras: parseExtras(extras), specifier: `==${named.version}` };
    return [{ requirement, path, place }];
  } catch (error) {
    source.report("invalid-requirement", at, `cannot use ${quote(text)}: ${messageOf(error)}`);
    return [];
  }
}
