import type { BaseManifest } from "../../wasm/protocol.js";

export interface PythonManifest extends BaseManifest {
  /** The address of the Python function that imports a package set. */
  readonly preloadEntry: number;
  /** It is the `LinkPlan`'s field of that name, and a base of release 0.1.0 lacks it. */
  readonly sharesAddresses?: boolean;
}
