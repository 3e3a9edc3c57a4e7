import type { Prompt } from "./prompt.js";

const LONG_STRING = /(?<fence>"{3}|'{3})(?:\\.|[^\\])*?\k<fence>/;
const UNCLOSED_FENCE = /"{3}|'{3}/;
const SHORT_STRING = /(?<quote>["'])(?:\\.|[^\n\\])*?\k<quote>/;
const COMMENT = /#[^\n]*/;
const NOT_CODE = new RegExp(
  [LONG_STRING, UNCLOSED_FENCE, SHORT_STRING, COMMENT].map(({ source }) => source).join("|"),
  "gs",
);

/** Reads one statement from a terminal, or the whole input from a pipe, as `python` does. */
export async function readCode(prompt: Prompt): Promise<string | undefined> {
  const lines: string[] = [];
  for (let line = await prompt.ask(">>> "); line !== undefined; line = await prompt.ask("... ")) {
    lines.push(line);
    if (process.stdin.isTTY && isComplete(lines)) break;
  }
  return lines.length > 0 ? lines.join("\n") : undefined;
}

/** As in Python's own prompt, a block ends at a blank line. */
export function isComplete(lines: readonly string[]): boolean {
  const code = lines.join("\n").replace(NOT_CODE, standIn);
  const count = (brackets: RegExp): number => code.match(brackets)?.length ?? 0;
  const isContinued = code.endsWith("\\") || count(/[([{]/g) > count(/[)\]}]/g);
  if (UNCLOSED_FENCE.test(code) || isContinued) return false;
  const opensBlock = /:\s*$|^@/m.test(code);
  return !opensBlock || lines.at(-1)?.trim() === "";
}

/** Replaces a comment with nothing and a string with a number, so that `lambda: "a"` does not seem to open a block. */
function standIn(text: string): string {
  if (text.startsWith("#")) return "";
  return text === '"""' || text === "'''" ? text : "0";
}
