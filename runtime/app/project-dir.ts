import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export { resolveLinks } from "../host-path.js";

/** The nearest folder, from `start` upwards, that holds a `package.json`. */
export function findProjectDir(start: string): string | undefined {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    if (existsSync(join(folder, "package.json"))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}
