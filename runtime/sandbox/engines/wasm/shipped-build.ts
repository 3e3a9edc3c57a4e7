import { readFileSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../../../machine/host-path.js";
import { packageFile } from "../../../machine/package-file.js";
import type { WorkerBase } from "./base-parts.js";

/** The contents of `build.json`. */
export interface BuildFacts {
  /** The stock base's hash. */
  readonly hash: string;
  /** The hash of the engine's WebAssembly. */
  readonly wasm: string;
}

export interface ShippedBuild extends BuildFacts {
  /** The base with no packages imported. */
  readonly base: WorkerBase;
}

/** Gives what this package ships for one engine, which is read on first use. `files` are those of its base. */
export function shippedBuild(path: string, files: readonly string[]): () => ShippedBuild {
  let build: ShippedBuild | undefined;
  return () => {
    if (build) return build;
    const folder = realPath(packageFile(path));
    const { hash, wasm }: BuildFacts = JSON.parse(readFileSync(join(folder, "build.json"), "utf8"));
    build = { hash, wasm, base: { program: folder, stock: { hash, folder, files } } };
    return build;
  };
}
