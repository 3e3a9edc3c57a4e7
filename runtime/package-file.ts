import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { realPath } from "./host-path.js";

let root: string | undefined;

/** The path of a file that ships in this package, below its real root, from the sources and the bundle alike. */
export function packageFile(path: string): string {
  root ??= realPath(dirname(createRequire(import.meta.url).resolve("adk-gen/package.json")));
  return join(root, path);
}
