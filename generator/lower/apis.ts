import type { ApiDeclaration } from "../../runtime/app/declaration.js";
import type * as Written from "../source/spec-types.js";
import type { Lowering } from "./lowering.js";

/** It gives nothing for an API whose document cannot be used. */
export function lowerApi({ source }: Lowering, _written: Written.Api, name: string): ApiDeclaration | undefined {
  source.report("invalid-value", { keyOf: ["apis", name] }, "this API cannot be read");
  return undefined;
}
