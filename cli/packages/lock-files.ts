import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type Diagnostic, diagnostic } from "../../generator/diagnostics/diagnostic.js";
import type { PackageRequest } from "../../generator/lower/packages.js";
import { MAX_WHEEL_BYTES, sha256Of } from "../../packaging/install/wheel-cache.js";
import { lockPathOf, lockText, parseLock } from "../../packaging/lock.js";
import type { Change } from "../output-files.js";

/** The local wheels whose bytes are not the locked ones. */
export function changedWheels(requests: readonly PackageRequest[], projectDir: string): Diagnostic[] {
  return requests.flatMap(({ lock, sandboxes }) =>
    [...sandboxes].flatMap(([name, entries]) =>
      entries.flatMap(({ path, place }) => {
        const pin = lock?.sandboxes.get(name)?.wheels.find((wheel) => wheel.path === path);
        if (path === undefined || !pin) return [];
        const file = resolve(projectDir, path);
        if (statSync(file).size <= MAX_WHEEL_BYTES && sha256Of(readFileSync(file)) === pin.sha256) return [];
        return [diagnostic("changed-wheel", place, `${path} has changed since it was locked; run "adk-gen build"`)];
      }),
    ),
  );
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
