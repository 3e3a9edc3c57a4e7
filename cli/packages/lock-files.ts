import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Diagnostic, diagnostic } from "../../generator/diagnostics/diagnostic.js";
import { lockOf, lockPathOf, type PackageRequest, type PlacedEntry } from "../../generator/lower/packages.js";
import { hasHash } from "../../packaging/install/wheel-cache.js";
import { lockText, packagesIn, parseLock } from "../../packaging/lock.js";
import { hashesOf } from "../../packaging/locked-wheel.js";
import type { Change } from "../output-files.js";

/** The local wheels whose bytes are not the locked ones. */
export function changedWheels(requests: readonly PackageRequest[], projectDir: string): Diagnostic[] {
  return requests.flatMap((request) =>
    [...request.sandboxes.keys()]
      .flatMap((name) => changedEntries(request, name, projectDir))
      .map(({ path, place }) =>
        diagnostic("changed-wheel", place, `${path} has changed since it was locked; run "adk-gen build"`),
      ),
  );
}

export function changedEntries(request: PackageRequest, sandbox: string, projectDir: string): PlacedEntry[] {
  const locked = lockOf(request, sandbox);
  return (request.sandboxes.get(sandbox) ?? []).filter(({ path }) => {
    const pin = locked && packagesIn(locked).find((one) => one.path === path);
    return path !== undefined && pin && !hashesOf(pin).some((hash) => hasHash(resolve(projectDir, path), hash));
  });
}

/** The new locks to write, and the locks of specs that list no package any more. */
export function lockChanges(
  specs: readonly string[],
  requests: readonly PackageRequest[],
  locks: ReadonlyMap<string, string>,
  projectDir: string,
): Change[] {
  const needed = new Set(requests.map(({ lockPath }) => lockPath));
  return specs.map(lockPathOf).flatMap((path): Change[] => {
    const file = resolve(projectDir, path);
    const lock = existsSync(file) ? parseLock(new TextDecoder().decode(readFileSync(file))) : undefined;
    const before = lock ? lockText(lock) : "";
    const after = locks.get(path) ?? before;
    if (lock && !needed.has(path)) return [{ kind: "orphaned", path, before, after: "" }];
    return after === before ? [] : [{ kind: lock ? "changed" : "missing", path, before, after }];
  });
}
