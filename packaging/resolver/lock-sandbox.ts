import { messageOf } from "../../runtime/core/error.js";
import { lockedRequirements, type Pin, type SandboxLock } from "../lock.js";
import type { PackageEntry } from "../requirements/entry.js";
import { Candidates } from "./candidates.js";
import type { Problem } from "./problem.js";
import { localRelease, type Release } from "./releases.js";
import { resolveEntries } from "./resolver.js";

/** Resolves one sandbox's entries, and keeps each of the `earlier` pins where it can. */
export async function lockSandbox<Entry extends PackageEntry>(
  entries: readonly Entry[],
  earlier: readonly Pin[],
  projectDir: string,
  signal: AbortSignal | undefined,
): Promise<SandboxLock | Problem<Entry>> {
  const locals = new Map<string, Release>();
  for (const entry of entries) {
    const { path, requirement } = entry;
    if (path === undefined) continue;
    if (locals.has(requirement.name))
      return { kind: "unresolvable", entry, message: `another local wheel gives ${requirement.name} too; keep one` };
    try {
      locals.set(requirement.name, await localRelease(projectDir, path));
    } catch (error) {
      return { kind: "unavailable", entry, message: messageOf(error) };
    }
  }
  const pins = new Map(earlier.filter(({ path }) => path === undefined).map((pin) => [pin.name, pin]));
  const wheels = await resolveEntries(entries, new Candidates(locals, pins, signal));
  return Array.isArray(wheels) ? { requirements: lockedRequirements(entries), wheels } : wheels;
}
