import { join } from "node:path";
import type { WorkerBase } from "../wasm/base-parts.js";
import type { OwnFolders } from "../wasm/flavour.js";
import { shippedBuild } from "../wasm/shipped-build.js";
import { siteFolder } from "./packages/layout.js";

/** The library belongs to the base, because the heap has cached the offsets within its zip files. */
export const STOCK_FILES: readonly string[] = ["base.json", "base.bin", "lib/python314.zip", "lib/tzdata.zip"];

export const pyodideBuild = shippedBuild("dist/sandbox", STOCK_FILES);

/** The read-only mounts of the standard library and the packages that go with a base. */
export function libraryFolders({ stock, packages }: WorkerBase): OwnFolders {
  return [["/lib", { root: join(stock.folder, "lib") }], ...(packages ? [siteFolder(packages.folder)] : [])];
}
