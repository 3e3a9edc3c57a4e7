import type { EnvValue } from "../../runtime/app/declaration.js";
import type { FromLocals } from "../../runtime/tools/api/endpoint.js";
import { isHeaderName } from "../../runtime/values/headers.js";
import { quote } from "../diagnostics/suggest.js";
import { mapValues, unlessEmpty } from "../records.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import { lowerEnv, lowerEnvValue } from "./env.js";

export function lowerHeaders(
  source: Source,
  written: Readonly<Record<string, Written.EnvValue>> | undefined,
  at: Path,
): Record<string, EnvValue> | undefined {
  checkHeaderNames(source, Object.keys(written ?? {}), at);
  return lowerEnv(source, written, at);
}

/** An API's headers may also come from the run's locals. */
export function lowerApiHeaders(
  source: Source,
  written: Readonly<Record<string, Written.HeaderValue>> = {},
  at: Path,
): Record<string, EnvValue | FromLocals> | undefined {
  checkHeaderNames(source, Object.keys(written), at);
  return unlessEmpty(mapValues(Object.entries(written), (value, name) => lowerApiHeader(source, value, [...at, name])));
}

function lowerApiHeader(source: Source, written: Written.HeaderValue, at: Path): EnvValue | FromLocals {
  if (typeof written !== "object") return lowerEnvValue(source, written, at);
  source.oneOf(at, written, ["from_env", "from_locals"], "a header");
  const { from_env, from_locals } = written;
  if (from_env !== undefined) return lowerEnvValue(source, { ...written, from_env }, at);
  if (from_locals === undefined) return "";
  if (written.default !== undefined)
    source.report("misplaced-key", { keyOf: [...at, "default"] }, "default goes with from_env, not with from_locals");
  // The message leaves the value out, since it may be the secret itself.
  if (!/^[\p{L}_][\p{L}\p{N}_]*$/u.test(from_locals))
    source.report("invalid-name", [...at, "from_locals"], "write one key of the run's locals here, such as token");
  return { fromLocals: from_locals };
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
