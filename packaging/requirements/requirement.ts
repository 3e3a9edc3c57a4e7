import { validRange } from "@renovatebot/pep440";
import { markerHolds } from "./markers.js";
import { normalName } from "./wheel-name.js";

export interface Requirement {
  readonly name: string;
  readonly extras: readonly string[];
  /** Empty for any version. */
  readonly specifier: string;
}

const NAME = /^[a-z\d](?:[\w.-]*[a-z\d])?$/i;
const PARTS = /^([\w.-]*)\s*(?:\[([^\]]*)\])?(.*)$/s;

/**
 * Reads a PEP 508 requirement of a package that is installed with `extras`.
 * Undefined when its marker leaves it out. Throws the reason when it cannot be used.
 */
export function parseRequirement(text: string, extras: readonly string[] = []): Requirement | undefined {
  const [head, marker] = splitMarker(text);
  if (marker !== undefined && !["", ...extras].some((extra) => markerHolds(marker, extra))) return undefined;
  if (/[@:/]/.test(head)) throw new Error("it must name a package or the path of a .whl file, and no URL");
  const [, name = "", wanted, rest = ""] = PARTS.exec(head.trim()) ?? [];
  if (!NAME.test(name)) throw new Error("it does not start with a package's name");
  const specifier = rest.trim().replace(/^\((.*)\)$/s, "$1");
  if (!validRange(specifier)) throw new Error(`${specifier} is not a version range such as >=1.2,<2 or ==1.2.3`);
  return { name: normalName(name), extras: parseExtras(wanted), specifier: specifier.replace(/\s/g, "") };
}

export function splitMarker(text: string): [head: string, marker: string | undefined] {
  const [, head = "", marker] = /^([^;]*)(?:;(.*))?$/s.exec(text) ?? [];
  return [head, marker];
}

export function parseExtras(list = ""): string[] {
  const extras = list.trim() === "" ? [] : list.split(",").map((extra) => extra.trim());
  if (!extras.every((extra) => NAME.test(extra))) throw new Error(`[${list}] is not a list of extras`);
  return [...new Set(extras.map(normalName))].sort();
}

/** Writes a requirement in its normal form, so that equal ones have the same text. */
export function requirementText({ name, extras, specifier }: Requirement): string {
  return `${name}${extras.length > 0 ? `[${extras.join(",")}]` : ""}${specifier}`;
}
