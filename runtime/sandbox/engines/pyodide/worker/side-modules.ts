import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { messageOf } from "../../../../core/error.js";
import { type Base, CHUNK_BYTES } from "../../wasm/worker/base.js";
import { MAX_LIBRARY_BYTES, PACKAGE_FILES, SITE_PACKAGES } from "../packages/layout.js";
import type { LinkPlan, SideModule } from "../realm/link-plan.js";
import { type Needs, readNeeds } from "./dylink-section.js";
import { mayKeepState } from "./library-state.js";
import type { PythonManifest } from "./manifest.js";
import { outlineOf } from "./module-outline.js";

/** V8 allows a table ten times as many. */
const MAX_TABLE_SLOTS = 1_000_000;

/** Compiles a package set's libraries, and lays their data out after the stock base. */
export function planLinking(folder: string, stock: Base<PythonManifest>, interpreter: Uint8Array): LinkPlan {
  const names: string[] = JSON.parse(readFileSync(join(folder, PACKAGE_FILES.libraries), "utf8"));
  const read = (path: string): Buffer =>
    readFileSync(join(folder, PACKAGE_FILES.site, path.slice(SITE_PACKAGES.length)));
  const start = stock.chunks.length * CHUNK_BYTES;
  const placed: (SideModule & Needs)[] = [];
  const refused = new Map<string, string>();
  let memoryEnd = start;
  let tableEnd = 0;
  let keepsState = false;
  for (const path of names.map((name) => `${SITE_PACKAGES}/${name}`)) {
    const bytes = read(path);
    try {
      const module = new WebAssembly.Module(bytes);
      const needs = readNeeds(module);
      const memoryBase = Math.ceil((memoryEnd + 1) / needs.alignment) * needs.alignment;
      if (!(memoryBase + needs.memorySize - start <= MAX_LIBRARY_BYTES)) throw new Error("its data is too large");
      if (tableEnd + needs.tableSize > MAX_TABLE_SLOTS) throw new Error("its table is too large");
      tableEnd += needs.tableSize;
      placed.push({ path, module, memoryBase, ...needs });
      memoryEnd = memoryBase + needs.memorySize;
      keepsState ||= mayKeepState(bytes);
    } catch (error) {
      refused.set(path, `it is not a WebAssembly library that can be loaded (${messageOf(error)})`);
    }
  }

  const { sharesAddresses = false } = stock.manifest;
  const paths = placed.map(({ path }) => path);
  const locate = (file: string, { path, runtimePaths }: SideModule & Needs): string => {
    const folders = sharesAddresses ? runtimePaths.map((one) => one.replace("$ORIGIN", () => posix.dirname(path))) : [];
    const vendored = folders.map((one) => posix.join(one, file)).find((other) => paths.includes(other));
    return vendored ?? paths.find((other) => other.endsWith(`/${file}`)) ?? file;
  };
  const modules = placed.map((side) => ({ ...side, needed: side.needed.map((file) => locate(file, side)) }));
  const signatures = modules.length > 0 ? outlineOf(interpreter, "imports").importedFunctions : [];
  return {
    modules,
    refused,
    memoryEnd,
    slots: new Map(),
    sharesAddresses,
    keepsState,
    signatures: new Map(signatures),
  };
}
