import type { Language } from "../../runtime/core/tool.js";
import type { Prompt } from "./prompt.js";

const SHORT_STRING = /(?<quote>["'])(?:\\.|[^\n\\])*?\k<quote>/;
const LONG_STRING = /(?<fence>"{3}|'{3})(?:\\.|[^\\])*?\k<fence>/;
const UNCLOSED_FENCE = /"{3}|'{3}/;
const NOT_PYTHON = anyOf(LONG_STRING, UNCLOSED_FENCE, SHORT_STRING, /#[^\n]*/);

const TEMPLATE = /`(?:\\.|[^\\])*?`/;
const JAVASCRIPT_COMMENT = /\/\/[^\n]*|\/\*.*?\*\//;
/** A slash starts a regular expression only where no value precedes it. */
const REGULAR_EXPRESSION = /(?<![\w)\]]\s*)\/(?!\*)(?:\\.|\[(?:\\.|[^\]\n\\])*\]|[^/\n\\[])+\//;
const NOT_JAVASCRIPT = anyOf(TEMPLATE, SHORT_STRING, JAVASCRIPT_COMMENT, REGULAR_EXPRESSION);

/** Reads one statement from a terminal, or the whole input from a pipe, as `python` and `node` do. */
export async function readCode(prompt: Prompt, language: Language): Promise<string | undefined> {
  const lines: string[] = [];
  for (let line = await prompt.ask(">>> "); line !== undefined; line = await prompt.ask("... ")) {
    lines.push(line);
    if (process.stdin.isTTY && isComplete(lines, language)) break;
  }
  return lines.length > 0 ? lines.join("\n") : undefined;
}

export function isComplete(lines: readonly string[], language: Language): boolean {
  return language === "python" ? isWholePython(lines) : isWholeJavaScript(lines);
}

/** As in Python's own prompt, a block ends at a blank line. */
function isWholePython(lines: readonly string[]): boolean {
  const code = lines.join("\n").replace(NOT_PYTHON, standIn);
  if (UNCLOSED_FENCE.test(code) || isContinued(code)) return false;
  const opensBlock = /:\s*$|^@/m.test(code);
  return !opensBlock || lines.at(-1)?.trim() === "";
}

function isWholeJavaScript(lines: readonly string[]): boolean {
  const code = lines.join("\n").replace(NOT_JAVASCRIPT, standIn);
  const endsInOperator = /(?:[=,.?:&|*/]|=>|(?<![+-])[+-]) *$/.test(code);
  return !(/`|\/\*/.test(code) || isContinued(code) || endsInOperator);
}

function isContinued(code: string): boolean {
  const count = (brackets: RegExp): number => code.match(brackets)?.length ?? 0;
  return code.endsWith("\\") || count(/[([{]/g) > count(/[)\]}]/g);
}

/** Replaces a comment with nothing and a string with a number, so that `lambda: "a"` does not seem to open a block. */
function standIn(text: string): string {
  if (/^(?:#|\/[/*])/.test(text)) return "";
  return text === '"""' || text === "'''" ? text : "0";
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "gs");
}
