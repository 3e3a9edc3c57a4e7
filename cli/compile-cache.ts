import { join } from "node:path";
import { cacheFolder } from "../packaging/install/cache-folder.js";

/** Node 20 has no such cache. */
interface Modules {
  enableCompileCache?(folder: string): unknown;
}

/**
 * Has Node keep what it compiles from here on, so that the next launch is shorter. What is kept will be run, so it goes
 * in the cache folder, which no sandbox may write to, and not in Node's own choice of the temporary folder.
 */
export function cacheCompiledCode(): void {
  try {
    (process.getBuiltinModule("node:module") as Modules).enableCompileCache?.(join(cacheFolder(), "compiled"));
  } catch {
    // A user with no home has no cache folder, and only launches more slowly.
  }
}
