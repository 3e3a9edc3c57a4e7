import { type Diagnostic, diagnostic } from "../../generator/diagnostics/diagnostic.js";
import { lockedRequirements, type PackageEntry, type PackageRequest } from "../../generator/lower/packages.js";
import { lockText, type Pin, type SandboxLock } from "../../packaging/lock.js";
import { TARGET } from "../../packaging/requirements/target.js";
import { Candidates } from "../../packaging/resolver/candidates.js";
import { localRelease, type Release } from "../../packaging/resolver/releases.js";
import { resolveEntries } from "../../packaging/resolver/resolver.js";
import { messageOf } from "../../runtime/core/error.js";

export interface ResolvedLocks {
  readonly diagnostics: readonly Diagnostic[];
  /** Path to text. */
  readonly locks: ReadonlyMap<string, string>;
}

/** The lock that each spec should have. It writes nothing in the project. */
export async function resolveLocks(
  requests: readonly PackageRequest[],
  projectDir: string,
  signal?: AbortSignal,
): Promise<ResolvedLocks> {
  const diagnostics: Diagnostic[] = [];
  const locks = new Map<string, string>();
  for (const { lockPath, lock, sandboxes: wanted } of requests) {
    const sandboxes = new Map<string, SandboxLock>();
    for (const [name, entries] of wanted) {
      const earlier = lock?.target === TARGET ? lock.sandboxes.get(name)?.wheels : undefined;
      const wheels = await resolveSandbox(entries, earlier ?? [], projectDir, signal);
      if (Array.isArray(wheels)) sandboxes.set(name, { requirements: lockedRequirements(entries), wheels });
      else diagnostics.push(wheels);
    }
    locks.set(lockPath, lockText({ target: TARGET, sandboxes }));
  }
  return { diagnostics, locks };
}

async function resolveSandbox(
  entries: readonly PackageEntry[],
  earlier: readonly Pin[],
  projectDir: string,
  signal: AbortSignal | undefined,
): Promise<Pin[] | Diagnostic> {
  const locals = new Map<string, Release>();
  for (const { path, requirement, place } of entries) {
    if (path === undefined) continue;
    if (locals.has(requirement.name))
      return diagnostic("unresolvable-package", place, `another local wheel gives ${requirement.name} too; keep one`);
    try {
      locals.set(requirement.name, await localRelease(projectDir, path));
    } catch (error) {
      return diagnostic("package-unavailable", place, messageOf(error));
    }
  }
  const pins = new Map(earlier.filter(({ path }) => path === undefined).map((pin) => [pin.name, pin]));
  return resolveEntries(entries, new Candidates(locals, pins, signal));
}
