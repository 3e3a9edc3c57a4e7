import { resolve } from "node:path";
import { compileSpec } from "../../generator/compile.js";
import { type Diagnostic, diagnostic } from "../../generator/diagnostics/diagnostic.js";
import { lockOf, type PackageRequest, type PlacedEntry } from "../../generator/lower/packages.js";
import type { Project } from "../../generator/project.js";
import { mainModules } from "../../packaging/install/modules.js";
import { installedFiles } from "../../packaging/install/unpack.js";
import { fetchWheel, readWheel } from "../../packaging/install/wheel-cache.js";
import { isWheel, type LockedWheel } from "../../packaging/locked-wheel.js";
import type { SandboxDeclaration } from "../../runtime/app/declaration.js";
import { messageOf } from "../../runtime/core/error.js";
import { oneShotExecutor } from "../../runtime/sandbox/executors.js";
import { completeLimits } from "../../runtime/sandbox/grants/limits.js";
import { type ImportFailure, tryImport } from "./try-import.js";

/** The machine that builds may be slower than the one that a sandbox's `timeout` was chosen for. */
const MIN_TIMEOUT_MS = 60_000;

/** One Pyodide sandbox whose packages have just been locked. */
interface Job {
  readonly sandbox: SandboxDeclaration;
  readonly wheels: readonly LockedWheel[];
  readonly entries: readonly PlacedEntry[];
  readonly signal: AbortSignal | undefined;
}

/**
 * Imports each listed package of each Pyodide sandbox whose lock is new, inside that sandbox. `project` reads the new
 * locks, and `earlier` holds the old ones. The base that this builds stays in the cache, for the first call.
 */
export async function checkImports(
  specs: readonly string[],
  project: Project,
  earlier: readonly PackageRequest[],
  signal?: AbortSignal,
): Promise<Diagnostic[]> {
  const diagnostics: Diagnostic[] = [];
  for (const path of specs) {
    const { result, packages: request } = compileSpec(path, project);
    if (!result || !request) continue;
    const before = earlier.find(({ lockPath }) => lockPath === request.lockPath);
    for (const [name, entries] of request.sandboxes) {
      const sandbox = result.spec.sandboxes.get(name);
      const isKept = JSON.stringify(before && lockOf(before, name)) === JSON.stringify(lockOf(request, name));
      if (!sandbox?.packages || request.native.has(name) || isKept) continue;
      const wheels = sandbox.packages
        .filter(isWheel)
        .map((wheel) => ({ ...wheel, path: wheel.path && resolve(project.dir, wheel.path) }));
      diagnostics.push(...(await checkSandbox({ sandbox, wheels, entries, signal })));
    }
  }
  return diagnostics;
}

async function checkSandbox(job: Job): Promise<Diagnostic[]> {
  const { wheels, entries, signal } = job;
  const [first] = entries;
  if (!first) return [];
  const paths = new Map<string, string>();
  try {
    for (const wheel of wheels) paths.set(wheel.name, await fetchWheel(wheel, signal));
  } catch (error) {
    signal?.throwIfAborted();
    return [diagnostic("unchecked-package", first.place, `the imports were not checked: ${messageOf(error)}`)];
  }
  try {
    return await importEntries(job, paths);
  } catch (error) {
    signal?.throwIfAborted();
    return [diagnostic("package-unavailable", first.place, messageOf(error))];
  }
}

/** A build gives the packages no variable, folder or function, since those belong to the machine that will run them. */
async function importEntries(job: Job, paths: ReadonlyMap<string, string>): Promise<Diagnostic[]> {
  const { sandbox, wheels, entries, signal } = job;
  const { memoryBytes, timeoutMs } = completeLimits(sandbox.limits);
  const limits = { memoryBytes, timeoutMs: Math.max(timeoutMs, MIN_TIMEOUT_MS) };
  const executor = oneShotExecutor({ packages: wheels, clock: sandbox.clock, limits });
  try {
    const started = await executor.execute({ code: "", signal });
    if (started.status !== "success") throw new Error(started.stderr.trim());
    const diagnostics: Diagnostic[] = [];
    for (const entry of entries) {
      const { name } = entry.requirement;
      const path = paths.get(name);
      const modules = path ? mainModules(name, installedFiles(await readWheel(path))) : [];
      const failure = await tryImport(executor, modules, signal);
      if (failure) diagnostics.push(diagnosticOf(failure, entry, sandbox));
    }
    return diagnostics;
  } finally {
    await executor.stop();
  }
}

function diagnosticOf(failure: ImportFailure, entry: PlacedEntry, sandbox: SandboxDeclaration): Diagnostic {
  const { name } = entry.requirement;
  const missing = (["env", "mounts", "artifacts", "functions"] as const).filter(
    (grant) => Object.keys(sandbox[grant] ?? {}).length > 0,
  );
  if (failure.mayNeedGrant && missing.length > 0) {
    const message = `${name} was not checked, as a build does not grant the sandbox's ${missing.join(" or ")}; without them, its import fails with ${failure.cause}`;
    return diagnostic("unchecked-package", entry.place, message);
  }
  const message = `${name} cannot be imported on Pyodide: ${failure.cause}; try "engine: native"`;
  return diagnostic("unimportable-package", entry.place, message);
}
