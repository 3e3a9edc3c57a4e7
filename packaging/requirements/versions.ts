import { compare, explain, satisfies, validRange } from "@renovatebot/pep440";

/** Whether a version meets every clause of a PEP 440 specifier. A pre-release counts like any other. */
export function allows(specifier: string, version: string): boolean {
  return clausesOf(specifier).every(([operator, bound]) => meets(version, operator, bound));
}

export function isPrerelease(version: string): boolean {
  return explain(version)?.is_prerelease === true;
}

export function namesPrerelease(specifier: string): boolean {
  return clausesOf(specifier).some(([operator, bound]) => operator !== "!=" && isPrerelease(bound));
}

export function isExact(specifier: string): boolean {
  return clausesOf(specifier).some(([operator, bound]) => operator.startsWith("==") && !bound.endsWith("*"));
}

function clausesOf(specifier: string): (readonly [operator: string, bound: string])[] {
  return Array.from(specifier.matchAll(/([<>=!~]+)\s*([^\s,]*)/g), ([, operator = "", bound = ""]) => [
    operator,
    bound,
  ]);
}

/**
 * Mends two departures of the library from PEP 440: it does not pad a short version to match a prefix, and its `<` and
 * `>` do not order the pre-releases and post-releases of one release.
 */
function meets(version: string, operator: string, bound: string): boolean {
  if (operator === "===") return version.toLowerCase() === bound.toLowerCase();
  const own = explain(version);
  if (!own || !validRange(operator + bound)) return false;
  const limit = explain(bound);
  if (limit && operator === "<")
    return compare(version, limit.is_prerelease ? limit.public : `${limit.public}.dev0`) < 0;
  if (limit && operator === ">") {
    const isItsPostRelease = own.is_postrelease && compare(own.public.replace(/\.post.*/, ""), bound) === 0;
    return compare(own.public, bound) > 0 && !isItsPostRelease;
  }
  const padded = version.replace(/^v?(\d+!)?\d+(\.\d+)*/i, (release) => release + ".0".repeat(bound.split(".").length));
  return satisfies(padded, operator + bound, { prereleases: true });
}
