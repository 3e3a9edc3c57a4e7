import type { EnvValue } from "../../runtime/app/declaration.js";
import { isHeaderName } from "../../runtime/values/headers.js";
import { quote } from "../diagnostics/suggest.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import { lowerEnv } from "./env.js";

export function lowerHeaders(
  source: Source,
  written: Readonly<Record<string, Written.EnvValue>> | undefined,
  at: Path,
): Record<string, EnvValue> | undefined {
  for (const header of Object.keys(written ?? {}).filter((name) => !isHeaderName(name)))
    source.report("invalid-name", { keyOf: [...at, header] }, `${quote(header)} cannot name an HTTP header`);
  return lowerEnv(source, written, at);
}
