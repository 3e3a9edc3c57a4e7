import { pathToFileURL } from "node:url";
import { register as registerCommonJs } from "tsx/cjs/api";
import { register } from "tsx/esm/api";

export type ImportModule = (file: string) => Promise<Record<string, unknown>>;

let registered = false;

export function registerTypeScript(): void {
  if (registered) return;
  registerCommonJs();
  register();
  registered = true;
}

/** Imports one of the project's TypeScript files. Node evaluates it again for each new `query`. */
export async function importModule(file: string, query = ""): Promise<Record<string, unknown>> {
  // Every generated module imports the library, which loads several times faster before the hooks are in place.
  if (!registered) await import("../runtime/index.js");
  registerTypeScript();
  const module = await import(pathToFileURL(file).href + query);
  // In a project that is not `"type": "module"`, the file becomes CommonJS and its exports sit under `default`.
  return module.default?.__esModule ? module.default : module;
}
