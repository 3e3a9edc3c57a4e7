import type { EnvValue } from "../../runtime/app/declaration.js";
import { quote } from "../diagnostics/suggest.js";
import { mapValues, unlessEmpty } from "../records.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";

const SECRET_NAME = /(^|[_-])(api_?key|key|token|secret|password|passwd|credentials?|authorization)$/i;
const SECRET_VALUE =
  /\b(sk[-_][\w-]{12}|gh[pousr]_\w{16}|github_pat_\w|AKIA[A-Z0-9]{16}|AIza[\w-]{20}|xox[abprs]-|eyJ[\w-]{8,}\.eyJ)|PRIVATE KEY-----|:\/\/[^\s/:@]+:[^\s/@]+@/;

/** A bare name in lower case counts only as the whole value or after a provider, since an address may hold `/$default/`. */
const SHELL_VARIABLE = /\$\{(?:env[.:])?(\w+)[^}]*\}|\$([A-Z_][A-Z\d_]*\b|(?<=^\$|^\w+\/\$)\w+$)/;

export function lowerEnv(
  source: Source,
  written: Readonly<Record<string, Written.EnvValue>> | undefined,
  at: Path,
): Record<string, EnvValue> | undefined {
  return unlessEmpty(
    mapValues(Object.entries(written ?? {}), (value, name) => {
      if (!/^[^=\0]+$/.test(name))
        source.report(
          "invalid-name",
          { keyOf: [...at, name] },
          `${quote(name)} cannot name a variable: it is empty or holds =`,
        );
      return lowerEnvValue(source, value, [...at, name]);
    }),
  );
}

export function lowerEnvValue(source: Source, written: Written.EnvValue, at: Path): EnvValue {
  const name = String(at.at(-1));
  if (typeof written !== "object") return lowerLiteral(source, name, at);
  const fromEnv = lowerVariableName(source, written.from_env, [...at, "from_env"]);
  return written.default === undefined
    ? { fromEnv }
    : { fromEnv, default: lowerLiteral(source, name, [...at, "default"]) };
}

/** The message leaves the value out, since the usual mistake is to paste the key itself. */
export function lowerVariableName(source: Source, name: string, at: Path): string {
  if (!/^[\p{L}_][\p{L}\p{N}_.]*$/u.test(name))
    source.report("invalid-name", at, "write the name of an environment variable here, such as MY_API_KEY, with no $");
  return name;
}

/** The text that the spec itself holds, and its place: the literal, or the variable's default. */
export function literalOf(value: EnvValue, at: Path): [text: string, at: Path] | undefined {
  if (typeof value === "string") return [value, at];
  return value.default === undefined ? undefined : [value.default, [...at, "default"]];
}

/** Reports a shell's way to write a variable, which would be sent as it stands. Returns whether there was one. */
export function reportVariable(source: Source, text: string, at: Path, advise: (fromEnv: string) => string): boolean {
  const [written, braced, bare] = SHELL_VARIABLE.exec(text) ?? [];
  if (written === undefined) return false;
  source.report("invalid-value", at, `${written} is not expanded; ${advise(`{ from_env: ${braced ?? bare} }`)}`);
  return true;
}

/** As `reportVariable`, for a value that takes `from_env`. */
export function reportUnexpanded(source: Source, text: string, at: Path): boolean {
  const [scheme] = /^[A-Za-z]+ (?=\$)/.exec(text) ?? [];
  const rest = scheme ? `, and put the ${quote(scheme)} in the variable too` : "";
  return reportVariable(source, text, at, (from) => `write ${from} for the whole value${rest}`);
}

function lowerLiteral(source: Source, name: string, at: Path): string {
  const text = source.typedAt(at);
  if (text.includes("\0")) source.report("invalid-value", at, "this value cannot hold a NUL character");
  if (
    SECRET_VALUE.test(text) ||
    (SECRET_NAME.test(name) && text.length >= 6 && !/(SORT|PRIMARY|PARTITION|GROUP)_KEY$/i.test(name))
  ) {
    source.report(
      "literal-secret",
      at,
      "this looks like a secret, and would be committed; write { from_env: NAME } instead",
    );
  }
  return text;
}
