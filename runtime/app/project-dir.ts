import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hostPath, realPath } from "../host-path.js";

/** The nearest folder, from `start` upwards, that holds a `package.json`. */
export function findProjectDir(start: string): string | undefined {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    if (existsSync(join(folder, "package.json"))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

/** Where a path leads, or will lead once it is created, with every link resolved. */
export function resolveLinks(path: string): string {
  try {
    return realPath(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || path === dirname(path)) throw error;
    const place = join(resolveLinks(dirname(path)), basename(path));
    const dangles = lstatSync(hostPath(place), { throwIfNoEntry: false })?.isSymbolicLink();
    return dangles ? resolveLinks(resolve(dirname(place), readlinkSync(hostPath(place)))) : place;
  }
}
