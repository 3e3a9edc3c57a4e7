import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * The modules that are calling `callee`, the nearest first: a URL for an ES module, and a path for CommonJS.
 * It stands in for `import.meta.url`, which CommonJS lacks and webpack replaces with a path of the build machine.
 */
export function callerModules(callee: (...args: never[]) => unknown, depth: number): string[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const trace: { stack?: string[] } = {};
  try {
    Error.stackTraceLimit = depth;
    Error.prepareStackTrace = (_, callers) => callers.map((caller) => caller.getFileName() ?? "");
    Error.captureStackTrace(trace, callee);
    return trace.stack ?? [];
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** The path of a module that is named by its path or its URL, or `undefined` for code evaluated from a string. */
export function filePath(module: string): string | undefined {
  if (module.startsWith("file:")) return fileURLToPath(module);
  return isAbsolute(module) ? module : undefined;
}
