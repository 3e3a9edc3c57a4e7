import type { CheckedGrants } from "../../checked-grants.js";
import type { Engine } from "../../engine.js";

export function createEngine(_grants: CheckedGrants): Engine {
  throw new Error("this build has no native engine");
}
