import { posix, win32 } from "node:path";
import type { AppDeclaration } from "../runtime/app/declaration.js";
import type { ReadFile } from "./source/text-file.js";

/**
 * The generator's only access to the file system. Paths are relative to `dir`, with forward slashes, unless they say
 * otherwise.
 */
export interface Project {
  /** The project's absolute path. Only checks use it, so it never reaches the output. */
  readonly dir: string;
  readonly folders: AppDeclaration["folders"];
  /** The name in the project's `package.json`. */
  readonly packageName?: string | undefined;
  /** The absolute path of the package cache. Only checks use it. */
  readonly cache?: string;
  readonly read: ReadFile;
}

/** Converts a path that is relative to a file into one from the project's root. An absolute path stays absolute. */
export function pathFrom(file: string, written: string): string {
  const path = written.replaceAll("\\", "/");
  // The path of a share on Windows starts with two slashes, which `normalize` would make one.
  const share = /^\/(?=\/[^/])/.exec(path)?.[0] ?? "";
  const joined = win32.isAbsolute(path) ? share + posix.normalize(path) : posix.join(posix.dirname(file), path);
  return joined.replace(/(?<=.)\/$/, "");
}
