import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf } from "../../runtime/core/error.js";
import { lockedRequirements, type NativeLock } from "../lock.js";
import type { LockedRelease } from "../locked-wheel.js";
import type { PackageEntry } from "../requirements/entry.js";
import { NATIVE_TARGETS, targetsText } from "../requirements/native-targets.js";
import type { Problem } from "../resolver/problem.js";
import { stageWheel } from "./local-wheel.js";
import { mergeResolutions, releaseOf } from "./merge-resolutions.js";
import { appliesTo, type Failure, type Request, type Resolution, resolveTarget } from "./resolve-target.js";

export interface LockedReleases<Entry> {
  readonly lock: NativeLock;
  /** For each entry that rules out some targets: which they are, and why. */
  readonly gaps: readonly Problem<Entry>[];
}

/**
 * Locks a native sandbox's entries for every target that can have them, and keeps the `earlier` versions where it can.
 *
 * uv resolves once for each target. Its own universal mode does not check that each Python has a wheel of the version
 * that it picks, and gives up altogether when an entry needs a newer Python than the oldest.
 */
export async function lockReleases<Entry extends PackageEntry>(
  entries: readonly [Entry, ...Entry[]],
  earlier: readonly LockedRelease[],
  projectDir: string,
  signal: AbortSignal | undefined,
): Promise<LockedReleases<Entry> | Problem<Entry>> {
  const rival = entries.find((entry, index) => entries.slice(0, index).some((other) => areRivals(entry, other)));
  if (rival) {
    const message = `another local wheel gives ${rival.requirement.name} too; keep one`;
    return { kind: "unresolvable", entry: rival, message };
  }
  const folder = await mkdtemp(join(tmpdir(), "adk-gen-uv-"));
  let atFault = entries[0];
  try {
    const staged = new Map<Entry, string>();
    for (const entry of entries)
      if (entry.path !== undefined) staged.set(entry, await stageWheel(resolve(projectDir, entry.path), folder));
    const outcomes = await resolveTargets({ entries, earlier, folder, staged, signal });
    const resolutions = outcomes.filter((outcome) => "versions" in outcome);
    const failures = outcomes.filter((outcome) => "kind" in outcome);
    const problem = failures.find(({ kind }) => kind === "unavailable") ?? unmet(entries, resolutions, failures);
    if (problem) return problem;

    const releases = [];
    for (const choice of mergeResolutions(resolutions)) {
      atFault = entries.find(({ requirement }) => requirement.name === choice.name) ?? entries[0];
      releases.push(await releaseOf(choice, earlier, projectDir, signal));
    }
    return { lock: { engine: "native", requirements: lockedRequirements(entries), releases }, gaps: byEntry(failures) };
  } catch (error) {
    signal?.throwIfAborted();
    return { kind: "unavailable", entry: atFault, message: messageOf(error) };
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** One target after another, so that each finds the last one's downloads in uv's cache. */
async function resolveTargets<Entry extends PackageEntry>(
  request: Request<Entry>,
): Promise<(Resolution<Entry> | Failure<Entry>)[]> {
  const outcomes = [];
  for (const target of NATIVE_TARGETS) {
    const outcome = await resolveTarget(target, request);
    outcomes.push(outcome);
    if ("kind" in outcome && outcome.kind === "unavailable") break;
  }
  return outcomes;
}

/** A package may have a local wheel for each platform, but not two for one. */
function areRivals(a: PackageEntry, b: PackageEntry): boolean {
  if (a.path === undefined || b.path === undefined || a.requirement.name !== b.requirement.name) return false;
  return NATIVE_TARGETS.some((target) => appliesTo(target, a) && appliesTo(target, b));
}

/** An entry must be met, with its extras, on at least one of the targets that it applies to. */
function unmet<Entry extends PackageEntry>(
  entries: readonly Entry[],
  resolutions: readonly Resolution<Entry>[],
  failures: readonly Failure<Entry>[],
): Problem<Entry> | undefined {
  for (const entry of entries) {
    const met = resolutions.filter((resolution) => resolution.entries.includes(entry));
    if (met.length === 0) return byEntry(failures.filter(({ target }) => appliesTo(target, entry)))[0];
    const { name, extras } = entry.requirement;
    const extra = extras.find((one) => met.every(({ unknownExtras }) => unknownExtras.includes(`${name}[${one}]`)));
    if (extra !== undefined) return { kind: "unresolvable", entry, message: `${name} has no extra "${extra}"` };
  }
  return undefined;
}

/** One problem for each entry at fault, with its first cause. The entry that rules out the most targets comes first. */
function byEntry<Entry>(failures: readonly Failure<Entry>[]): Problem<Entry>[] {
  const groupOf = (entry: Entry): Failure<Entry>[] => failures.filter((failure) => failure.entry === entry);
  return failures
    .filter((failure) => groupOf(failure.entry)[0] === failure)
    .sort((a, b) => groupOf(b.entry).length - groupOf(a.entry).length)
    .map(({ kind, entry, message }) => {
      const targets = groupOf(entry).map(({ target }) => target);
      const where = targets.length === NATIVE_TARGETS.length ? "Linux" : targetsText(targets);
      return { kind, entry, message: `no set of wheels fits ${where}: ${message.replace(/^Because/, "because")}` };
    });
}
