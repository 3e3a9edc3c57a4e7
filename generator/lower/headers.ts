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
  checkHeaderNames(source, Object.keys(written ?? {}), at);
  return lowerEnv(source, written, at);
}

export function checkHeaderNames(source: Source, names: readonly string[], at: Path): void {
  const seen = new Set<string>();
  for (const name of names) {
    const where = { keyOf: [...at, name] };
    if (!isHeaderName(name)) source.report("invalid-name", where, `${quote(name)} cannot name an HTTP header`);
    else if (seen.has(name.toLowerCase()))
      source.report("duplicate-key", where, `the header ${quote(name)} is here twice, since case does not count`);
    seen.add(name.toLowerCase());
  }
}
