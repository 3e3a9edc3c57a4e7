import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The absolute path of a file that ships in this package, from the sources and from the bundle alike. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve("adk-gen/package.json")), path);
}
