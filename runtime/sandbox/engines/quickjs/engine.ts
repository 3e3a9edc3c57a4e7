import type { Engine } from "../../engine.js";
import type { CheckedGrants } from "../../grants/checked-grants.js";
import { WasmEngine } from "../wasm/engine.js";
import { shippedBuild } from "../wasm/shipped-build.js";
import { BASE_FILES } from "./files.js";

/**
 * A stored image runs on the base that it was made on, under a later build's worker. Raise this whenever that would go
 * wrong: with a change to the requests or the `Natives` that an earlier guest knows, to where the extensions are linked,
 * or to the format of a base, a layer or a stored image.
 */
const GUEST_PROTOCOL = 1;

const quickjsBuild = shippedBuild("dist/sandbox/quickjs", BASE_FILES);

export function createEngine(grants: CheckedGrants): Engine {
  return new WasmEngine(grants, {
    compatibility: () => ({ protocol: GUEST_PROTOCOL, quickjs: quickjsBuild().wasm }),
    ownBase: () => quickjsBuild().base,
    foldersOf: () => [],
  });
}
