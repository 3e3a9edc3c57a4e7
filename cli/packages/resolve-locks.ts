import { type Diagnostic, diagnostic } from "../../generator/diagnostics/diagnostic.js";
import { suggestion } from "../../generator/diagnostics/suggest.js";
import { lockOf, type PackageRequest, type PlacedEntry, targetOf } from "../../generator/lower/packages.js";
import { isNativeLock, lockText, type NativeLock, type SandboxLock, unmetEntry } from "../../packaging/lock.js";
import { TARGET } from "../../packaging/requirements/target.js";
import { lockSandbox } from "../../packaging/resolver/lock-sandbox.js";
import type { Problem } from "../../packaging/resolver/problem.js";
import { lockReleases } from "../../packaging/uv/lock-releases.js";
import { changedEntries } from "./lock-files.js";

const CODES = { unresolvable: "unresolvable-package", unavailable: "package-unavailable" } as const;

export interface ResolvedLocks {
  readonly diagnostics: readonly Diagnostic[];
  /** The text of each lock, by its path. */
  readonly locks: ReadonlyMap<string, string>;
}

/** One sandbox to lock. */
interface Job {
  readonly request: PackageRequest;
  readonly name: string;
  readonly entries: readonly PlacedEntry[];
  readonly projectDir: string;
  readonly signal: AbortSignal | undefined;
}

interface Outcome {
  readonly lock?: SandboxLock | NativeLock | undefined;
  readonly diagnostics: readonly Diagnostic[];
}

/** The lock that each spec should have. It writes nothing in the project. */
export async function resolveLocks(
  requests: readonly PackageRequest[],
  projectDir: string,
  signal?: AbortSignal,
): Promise<ResolvedLocks> {
  const diagnostics: Diagnostic[] = [];
  const locks = new Map<string, string>();
  for (const request of requests) {
    const sandboxes = new Map<string, SandboxLock | NativeLock>();
    for (const [name, entries] of request.sandboxes) {
      const lockOne = request.native.has(name) ? lockNative : lockPyodide;
      const outcome = await lockOne({ request, name, entries, projectDir, signal });
      if (outcome.lock) sandboxes.set(name, outcome.lock);
      diagnostics.push(...outcome.diagnostics);
    }
    locks.set(request.lockPath, lockText({ target: targetOf(request), sandboxes }));
  }
  return { diagnostics, locks };
}

async function lockPyodide({ request, name, entries, projectDir, signal }: Job): Promise<Outcome> {
  const locked = request.lock?.target === TARGET ? lockOf(request, name) : undefined;
  const earlier = isNativeLock(locked) ? undefined : locked?.wheels;
  const outcome = await lockSandbox(entries, earlier ?? [], projectDir, signal);
  return "wheels" in outcome ? { lock: outcome, diagnostics: [] } : { diagnostics: [diagnosticOf(outcome)] };
}

/** A lock that fits is kept as it is, so that a change to another sandbox needs no uv. */
async function lockNative({ request, name, entries, projectDir, signal }: Job): Promise<Outcome> {
  const locked = lockOf(request, name);
  const [first, ...rest] = entries;
  if (!first || (!unmetEntry(entries, locked) && changedEntries(request, name, projectDir).length === 0))
    return { lock: locked, diagnostics: [] };
  const outcome = await lockReleases([first, ...rest], isNativeLock(locked) ? locked.releases : [], projectDir, signal);
  if ("kind" in outcome) return { diagnostics: [diagnosticOf(outcome)] };
  const diagnostics = outcome.gaps.map(({ entry, message }) => diagnostic("partial-lock", entry.place, message));
  return { lock: outcome.lock, diagnostics };
}

function diagnosticOf({ kind, entry, message, unknown }: Problem<PlacedEntry>): Diagnostic {
  return diagnostic(CODES[kind], entry.place, message + (unknown ? suggestion(unknown.name, unknown.known) : ""));
}
