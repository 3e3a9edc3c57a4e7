import { renderPlace } from "../../generator/diagnostics/render.js";
import { type ModelCallRecord, totalUsage } from "../../runtime/core/usage.js";
import type { App } from "../load-app.js";
import { shownPath } from "../project-files.js";
import { inert, styled } from "../terminal/text.js";
import { describeUsage } from "../terminal/usage.js";
import type { Failure } from "./expectations.js";

export const NO_SCRIPT = "it has no script, so it runs only with --live";

export interface TestResult {
  readonly name: string;
  readonly status: "passed" | "failed" | "skipped";
  readonly seconds: number;
  /** What its events record of model calls. */
  readonly calls?: readonly ModelCallRecord[];
  readonly failures: readonly { readonly message: string; readonly details: string }[];
}

export interface SpecResults {
  readonly file: string;
  readonly results: readonly TestResult[];
}

/** Shows a failure at its line of the spec, with the expected and the actual value. */
export function renderFailure({ source, options }: App, { at, message, comparison }: Failure): string {
  const place = source.placeOf(at);
  const sides = Object.entries(comparison ?? {}).map(
    ([label, text]) => `  ${`${label}:`.padEnd(10)}${text.replaceAll("\n", `\n${" ".repeat(12)}`)}\n`,
  );
  const where = `${shownPath(options.projectDir, place.file)}:${place.line}:${place.column}`;
  return `${where} ${message}\n${renderPlace(place)}${sides.join("")}`;
}

export function renderResult({ name, status, seconds, calls = [], failures }: TestResult): string {
  const mark = { passed: styled("green", "pass"), failed: styled("red", "FAIL"), skipped: styled("yellow", "skip") };
  const usage = describeUsage(totalUsage(calls));
  const note = status === "skipped" ? NO_SCRIPT : `${Math.round(seconds * 1000)} ms${usage ? `, ${usage}` : ""}`;
  const details = failures.map(({ details }) => `\n${inert(details)}`).join("");
  return `  ${mark[status]} ${inert(name)} ${styled("dim", `(${note})`)}\n${details}${details && "\n"}`;
}

export function countOf(results: readonly TestResult[], wanted: TestResult["status"]): number {
  return results.filter(({ status }) => status === wanted).length;
}
