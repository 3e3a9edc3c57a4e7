import { createRequire } from "node:module";
import type * as Redocly from "@redocly/openapi-core";

let loaded: typeof Redocly | undefined;

/** The OpenAPI parser, which takes as long to load as a build. Only its functions that do no I/O are used. */
export function parser(): Pick<
  typeof Redocly,
  "parseYaml" | "detectSpec" | "parsePointer" | "getLineColLocation" | "Source"
> {
  loaded ??= createRequire(import.meta.url)("@redocly/openapi-core") as typeof Redocly;
  return loaded;
}
