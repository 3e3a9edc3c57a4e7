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
