import {
  isNativeLock,
  type Lock,
  type NativeLock,
  parseLock,
  type SandboxLock,
  unmetEntry,
} from "../../packaging/lock.js";
import type { LockedPackage, LockedRelease, LockedWheel } from "../../packaging/locked-wheel.js";
import { type PackageEntry, parseEntry, parseNativeEntry } from "../../packaging/requirements/entry.js";
import { TARGET } from "../../packaging/requirements/target.js";
import { messageOf } from "../../runtime/core/error.js";
import { CAPABILITIES, DEFAULT_ENGINE } from "../../runtime/sandbox/engines/capabilities.js";
import { packagesProblem } from "../../runtime/sandbox/grants/grant-problems.js";
import { compact } from "../../runtime/values/json.js";
import type { Place } from "../diagnostics/diagnostic.js";
import { quote } from "../diagnostics/suggest.js";
import { SPEC_FILE } from "../names.js";
import type { Project } from "../project.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import { readText, TextFile } from "../source/text-file.js";
import type { Path } from "../source/tree.js";

/** An entry of a sandbox's `packages`, and where the spec gives it. */
export interface PlacedEntry extends PackageEntry {
  readonly place: Place;
}

/** What a spec asks of its lock, for the command to resolve. */
export interface PackageRequest {
  readonly lockPath: string;
  readonly lock: Lock | undefined;
  readonly sandboxes: ReadonlyMap<string, readonly PlacedEntry[]>;
  /** The names of the sandboxes whose packages uv locks. */
  readonly native: ReadonlySet<string>;
}

/** The part of a `Lowering` that packages need. */
interface SpecContext {
  readonly source: Source;
  readonly project: Project;
  projectPath(written: string): string;
}

const REBUILD = 'run "adk-gen build"';

export function lockPathOf(specPath: string): string {
  return specPath.replace(SPEC_FILE, ".packages.lock");
}

/** Reads every sandbox's `packages`, and reports a lock that does not answer them. */
export function lowerPackages(
  lowering: SpecContext,
  written: Readonly<Record<string, Written.Sandbox>> = {},
): PackageRequest | undefined {
  const { source, project } = lowering;
  const reported = source.diagnostics.length;
  const sandboxes = new Map<string, PlacedEntry[]>();
  const native = new Set<string>();
  for (const [name, { engine = DEFAULT_ENGINE, packages = [] }] of Object.entries(written)) {
    // Without its engine, there is no telling what a sandbox's entries may be.
    if (source.isDamaged(["sandboxes", name, "engine"])) continue;
    const problem = packagesProblem(engine);
    if (problem) {
      if (packages.length > 0)
        source.report("unsupported-by-engine", { keyOf: ["sandboxes", name, "packages"] }, problem);
      continue;
    }
    if (CAPABILITIES[engine].locks === "releases") native.add(name);
    const parse = native.has(name) ? parseNativeEntry : parseEntry;
    const entries = packages.flatMap((text, index) =>
      lowerEntry(lowering, parse, text, ["sandboxes", name, "packages", index]),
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
    return { lockPath, lock: undefined, sandboxes, native };
  }
  const lock = parseLock(file.text);
  if (!lock) {
    source.report("invalid-lock", first, `${lockPath} is damaged; restore it, or delete it and ${REBUILD}`);
    return undefined;
  }
  const request = { lockPath, lock, sandboxes, native };
  const unmet = [...sandboxes].flatMap(([name, entries]) => unmetEntry(entries, lockOf(request, name)) ?? []);
  const places = unmet.map(({ place }) => place);
  if (places.length === 0 && (lock.target !== targetOf(request) || lock.sandboxes.size !== sandboxes.size))
    places.push(first);
  for (const place of places) source.report("outdated-lock", place, `${lockPath} is out of date; ${REBUILD}`);
  return request;
}

/** What the lock holds for a sandbox, unless that was locked for another engine. */
export function lockOf({ lock, native }: PackageRequest, sandbox: string): SandboxLock | NativeLock | undefined {
  const locked = lock?.sandboxes.get(sandbox);
  return isNativeLock(locked) === native.has(sandbox) ? locked : undefined;
}

/** The `target` that a request's lock should have. */
export function targetOf({ sandboxes, native }: PackageRequest): string | undefined {
  return [...sandboxes.keys()].every((name) => native.has(name)) ? undefined : TARGET;
}

export function lockedPackages(request: PackageRequest | undefined, sandbox: string): LockedPackage[] | undefined {
  const locked = request && lockOf(request, sandbox);
  if (isNativeLock(locked)) {
    return locked.releases.map(({ name, version, marker, hashes, path }) =>
      compact<LockedRelease>({ name, version, marker, hashes, path }),
    );
  }
  return locked?.wheels.map(({ name, version, file, sha256, distribution, path }) =>
    compact<LockedWheel>({ name, version, file, sha256, distribution, path }),
  );
}

function lowerEntry(lowering: SpecContext, parse: typeof parseEntry, text: string, at: Path): PlacedEntry[] {
  const { source, project } = lowering;
  const place = source.placeOf(at);
  try {
    const entry = parse(text, (written) => lowering.projectPath(written));
    if (!entry) source.report("no-effect", at, "this marker is false in the sandbox, so nothing is installed");
    if (entry?.path !== undefined) {
      const found = project.read(entry.path);
      if (typeof found === "string") source.report("unreadable-file", at, `cannot read ${entry.path}: ${found}`);
    }
    return entry ? [{ ...entry, place }] : [];
  } catch (error) {
    source.report("invalid-requirement", at, `cannot use ${quote(text)}: ${messageOf(error)}`);
    return [];
  }
}
