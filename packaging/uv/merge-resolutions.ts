import { basename, resolve } from "node:path";
import { compare } from "@renovatebot/pep440";
import { compareText } from "../../runtime/values/compare-text.js";
import { compact } from "../../runtime/values/json.js";
import { readWheel, sha256Of } from "../install/wheel-cache.js";
import type { LockedRelease } from "../locked-wheel.js";
import type { PackageEntry } from "../requirements/entry.js";
import { loadsOn, MINORS, NATIVE_TARGETS, type NativeTarget } from "../requirements/native-targets.js";
import { parseWheelName } from "../requirements/wheel-name.js";
import { hashOf, listWheels } from "./release-wheels.js";
import type { Resolution } from "./resolve-target.js";
import { markerFor } from "./target-marker.js";

/** A release, and the targets that take it. */
export interface Choice extends Pick<LockedRelease, "name" | "version" | "path"> {
  readonly targets: NativeTarget[];
}

/**
 * Joins the targets' resolutions in one sorted list. A target that has none takes the nearest, so that an install there
 * fails with the reason, where it would otherwise succeed with nothing.
 */
export function mergeResolutions(resolutions: readonly Resolution<PackageEntry>[]): Choice[] {
  const choices = new Map<string, Choice>();
  for (const target of NATIVE_TARGETS) {
    const distance = ({ target: other }: Resolution<PackageEntry>): number =>
      Math.abs(other.minor - target.minor) + (other.machine === target.machine ? 0 : MINORS.length);
    const { versions, entries } = resolutions.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const locals = entries.flatMap(({ path, requirement: { name } }) =>
      path === undefined ? [] : [{ name, version: parseWheelName(basename(path))?.version ?? "", path }],
    );
    for (const release of [...Array.from(versions, ([name, version]) => ({ name, version })), ...locals]) {
      const key = JSON.stringify(release);
      choices.set(key, { ...release, targets: [...(choices.get(key)?.targets ?? []), target] });
    }
  }
  return [...choices.values()].sort(
    (a, b) => compareText(a.name, b.name) || compare(a.version, b.version) || compareText(a.path ?? "", b.path ?? ""),
  );
}

/** Gives a choice its marker, and the hashes of only those wheels that its targets can load. */
export async function releaseOf(
  { name, version, path, targets }: Choice,
  earlier: readonly LockedRelease[],
  projectDir: string,
  signal: AbortSignal | undefined,
): Promise<LockedRelease> {
  const release = (hashes: string[]): LockedRelease =>
    compact<LockedRelease>({ name, version, marker: markerFor(targets), hashes: [...new Set(hashes)].sort(), path });
  if (path !== undefined) return release([sha256Of(await readWheel(resolve(projectDir, path)))]);

  const pinned = earlier.find((pin) => pin.name === name && pin.version === version && pin.path === undefined);
  const [listed, usable] = [new Set<string>(), [] as string[]];
  for (const wheel of await listWheels(name, version, signal)) {
    const isLoadedBy = (some: readonly NativeTarget[]): boolean => some.some((target) => loadsOn(target, wheel.file));
    if (!isLoadedBy(pinned ? NATIVE_TARGETS : targets)) continue;
    const hash = await hashOf(wheel, signal);
    listed.add(hash);
    if (isLoadedBy(targets)) usable.push(hash);
  }
  const lost = pinned?.hashes.find((hash) => !listed.has(hash));
  if (lost !== undefined) {
    const advice = "if you trust its present files, delete the lock";
    throw new Error(`the index no longer has the wheel of ${name} ${version} that was locked as ${lost}; ${advice}`);
  }
  if (usable.length === 0) throw new Error(`the index lists no wheel of ${name} ${version} for Linux`);
  return release(usable);
}
