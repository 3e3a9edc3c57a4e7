import type { Prompt } from "./prompt.js";

const LONG_STRING = /(?<fence>"""|''')(?:\\.|.)*?\k<fence>/;
const SHORT_STRING = /(?<quote>["'])(?!\k<quote>{2})(?:\\.|[^\n\\])*?\k<quote>/;
const COMMENT = /#[^\n]*/;
const NOT_CODE = new RegExp([LONG_STRING, SHORT_STRING, COMMENT].map(({ source }) => source).join("|"), "gs");

/** From a terminal, one statement. From a pipe, the whole input, as `python` reads it. */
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
  // A string still counts as a value, so that `lambda: "a"` opens no block.
  const code = lines.join("\n").replace(NOT_CODE, (text) => (text.startsWith("#") ? "" : "0"));
  const count = (brackets: RegExp): number => code.match(brackets)?.length ?? 0;
  const isInString = /"""|'{3}/.test(code);
  const isContinued = code.endsWith("\\") || count(/[([{]/g) > count(/[)\]}]/g);
  if (isInString || isContinued) return false;
  const opensBlock = /:\s*$|^@/m.test(code);
  return !opensBlock || lines.at(-1)?.trim() === "";
}
