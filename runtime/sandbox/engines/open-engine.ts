import type { Engine } from "../engine.js";
import type { CheckedGrants } from "../grants/checked-grants.js";
import type { EngineName } from "./capabilities.js";

const MODULES: Readonly<Record<EngineName, () => Promise<{ createEngine(grants: CheckedGrants): Engine }>>> = {
  pyodide: () => import("./pyodide/engine.js"),
  quickjs: () => import("./quickjs/engine.js"),
  native: () => import("./native/engine.js"),
};

/** Loads the engine that the grants name. What engines share, such as processes, lasts while any of them is open. */
export async function openEngine(grants: CheckedGrants): Promise<Engine> {
  return (await MODULES[grants.engine]()).createEngine(grants);
}
