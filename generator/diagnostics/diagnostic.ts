import { compareText } from "../../runtime/values/compare-text.js";
import { CATALOGUE, type Code } from "./catalogue.js";

/** A place in a file. Lines and columns count from 1. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** How many characters of `sourceLine` to underline. */
  readonly length: number;
  readonly sourceLine: string;
}

export interface Diagnostic extends Place {
  readonly severity: "error" | "warning";
  readonly code: Code;
  readonly message: string;
}

export function diagnostic(code: Code, place: Place, message: string): Diagnostic {
  return { ...place, severity: CATALOGUE[code][0], code, message };
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}

/** Removes the repeats that arise when a YAML alias copies a mistake, or several specs import one. */
export function distinct(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return [...new Map(diagnostics.map((one) => [`${one.file}:${one.line}:${one.column}:${one.message}`, one])).values()];
}

export function inReadingOrder(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return distinct(diagnostics).sort((a, b) => compareText(a.file, b.file) || a.line - b.line || a.column - b.column);
}
