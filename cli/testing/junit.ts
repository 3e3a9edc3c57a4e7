import { countOf, NO_SCRIPT, type SpecResults, type TestResult } from "./report.js";

/** XML 1.0 cannot hold these characters, even as character references. */
const FORBIDDEN = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

export function renderJunit(specs: readonly SpecResults[]): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="adk-gen" ${totals(specs.flatMap(({ results }) => results))}>`,
    ...specs.flatMap(({ file, results }) => [
      `  <testsuite name="${attribute(file)}" ${totals(results)}>`,
      ...results.map((result) => `    ${testCase(file, result)}`),
      "  </testsuite>",
    ]),
    "</testsuites>\n",
  ].join("\n");
}

function totals(results: readonly TestResult[]): string {
  const time = results.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3);
  const [failed, skipped] = [countOf(results, "failed"), countOf(results, "skipped")];
  return `tests="${results.length}" failures="${failed}" errors="0" skipped="${skipped}" time="${time}"`;
}

function testCase(file: string, { name, status, seconds, failures }: TestResult): string {
  const start = `<testcase name="${attribute(name)}" classname="${attribute(file)}" time="${seconds.toFixed(3)}"`;
  if (status === "passed") return `${start}/>`;
  if (status === "skipped") return `${start}><skipped message="${NO_SCRIPT}"/></testcase>`;
  const message = attribute(failures.map((failure) => failure.message).join("; "));
  const details = text(failures.map((failure) => failure.details).join("\n"));
  return `${start}><failure message="${message}">${details}</failure></testcase>`;
}

function text(value: string): string {
  return value
    .replace(FORBIDDEN, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`)
    .replace(/[&<>\r]/g, reference);
}

/** A parser turns an attribute's raw tabs and line ends into spaces. */
function attribute(value: string): string {
  return text(value).replace(/["\t\n]/g, reference);
}

function reference(character: string): string {
  return `&#${character.charCodeAt(0)};`;
}
