import type { AppDeclaration } from "../runtime/app/declaration.js";
import type { ReadFile } from "./source/text-file.js";

/** All that the generator knows of the world. Other paths are relative to `dir`, with forward slashes. */
export interface Project {
  /** Absolute. Only checks use it, so it never reaches the output. */
  readonly dir: string;
  readonly folders: AppDeclaration["folders"];
  /** The package cache: absolute, and for checks alone, like `dir`. */
  readonly cache?: string;
  readonly read: ReadFile;
}
