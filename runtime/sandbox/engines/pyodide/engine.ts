import { isWheel } from "../../../../packaging/locked-wheel.js";
import type { Engine } from "../../engine.js";
import type { CheckedGrants } from "../../grants/checked-grants.js";
import { WasmEngine } from "../wasm/engine.js";
import { libraryFolders, pyodideBuild } from "./build.js";
import { PackageSet } from "./packages/package-set.js";

/**
 * A stored image runs on the base that it was made on, under a later build's worker. Raise this whenever that would go
 * wrong: with a change to the requests and answers that `_sandbox` knows, to what the realm's imports do to memory, to
 * where a package set's libraries are linked, or to the format of a base, a layer or a stored image.
 */
const GUEST_PROTOCOL = 1;

export function createEngine(grants: CheckedGrants): Engine {
  const packages = grants.packages.length > 0 ? new PackageSet(grants.packages.filter(isWheel)) : undefined;
  return new WasmEngine(grants, {
    compatibility: () => ({ protocol: GUEST_PROTOCOL, pyodide: pyodideBuild().wasm }),
    ownBase() {
      const { base } = pyodideBuild();
      return packages ? packages.base().then((built) => ({ ...base, packages: built })) : base;
    },
    foldersOf: libraryFolders,
    close: async () => packages?.close(),
  });
}
