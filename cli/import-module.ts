import { register } from "node:module";
import { pathToFileURL } from "node:url";
import { register as registerCommonJs } from "tsx/cjs/api";
import { register as registerModules } from "tsx/esm/api";
import { realPath } from "../runtime/machine/host-path.js";
import { packageFile } from "../runtime/machine/package-file.js";
import type { HookData } from "./dev/reload-hook.js";

export type ImportModule = (file: string) => Promise<Record<string, unknown>>;

let registered = false;

/** Lets Node import the TypeScript of the project in which `path` lies. */
export function registerTypeScript(path: string): void {
  if (registered) return;
  registered = true;
  registerModules();
  // Below a folder with a `?` in its name, tsx's CommonJS hook would break every `require`, a dependency's too.
  if (realPath(path).includes("?")) registerOwnHooks();
  else registerCommonJs();
}

/** The hook that is registered last runs first, so these come after tsx's. */
export function registerOwnHooks(data?: HookData): void {
  register(pathToFileURL(packageFile("dist/reload-hook.js")), { data, transferList: data ? [data.port] : [] });
}

/** Imports one of the project's TypeScript files. Node evaluates it again for each new `query`. */
export async function importModule(file: string, query = ""): Promise<Record<string, unknown>> {
  // Every generated module imports the library, which loads several times faster before the hooks are in place.
  if (!registered) await import("../runtime/index.js");
  registerTypeScript(file);
  const module = await import(pathToFileURL(file).href + query);
  // In a project that is not `"type": "module"`, the file becomes CommonJS and its exports sit under `default`.
  return module.default?.__esModule ? module.default : module;
}
