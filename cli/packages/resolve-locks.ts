import { type Diagnostic, diagnostic } from "../../generator/diagnostics/diagnostic.js";
import { suggestion } from "../../generator/diagnostics/suggest.js";
import type { PackageRequest, PlacedEntry } from "../../generator/lower/packages.js";
import { lockText, type SandboxLock } from "../../packaging/lock.js";
import { TARGET } from "../../packaging/requirements/target.js";
import { lockSandbox } from "../../packaging/resolver/lock-sandbox.js";
import type { Problem } from "../../packaging/resolver/problem.js";

const CODES = { unresolvable: "unresolvable-package", unavailable: "package-unavailable" } as const;

export interface ResolvedLocks {
  readonly diagnostics: readonly Diagnostic[];
  /** The text of each lock, by its path. */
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
      const outcome = await lockSandbox(entries, earlier ?? [], projectDir, signal);
      if ("wheels" in outcome) sandboxes.set(name, outcome);
      else diagnostics.push(diagnosticOf(outcome));
    }
    locks.set(lockPath, lockText({ target: TARGET, sandboxes }));
  }
  return { diagnostics, locks };
}

function diagnosticOf({ kind, entry, message, unknown }: Problem<PlacedEntry>): Diagnostic {
  return diagnostic(CODES[kind], entry.place, message + (unknown ? suggestion(unknown.name, unknown.known) : ""));
}
