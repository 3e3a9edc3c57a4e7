const STYLES = { bold: "1", dim: "2", red: "31", green: "32", yellow: "33", cyan: "36" } as const;

export type Style = keyof typeof STYLES;

// biome-ignore lint/suspicious/noControlCharactersInRegex: control sequences are what it matches.
const SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const CONTROL = /(?![\n\t])\p{Cc}|[\u202a-\u202e\u2066-\u2069]/gu;

/**
 * Removes all that could drive a terminal. Lone control characters go too, so a sequence that is split across chunks is
 * also harmless.
 */
export function inert(text: string): string {
  return text.replace(SEQUENCE, "").replace(CONTROL, "");
}

/** Makes text inert, and styles it if the stream is a terminal and `NO_COLOR` is not set. */
export function styled(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  const colours = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return colours ? `\x1b[${STYLES[style]}m${inert(text)}\x1b[0m` : inert(text);
}

export function notice(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

export function noticeScript(file: string): void {
  notice(`The script ${file} stands in for the model; tools and code really run.`);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
