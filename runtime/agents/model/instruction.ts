import { AdkError } from "../../core/error.js";
import { shortenText } from "../../session/history/shorten.js";
import type { WritingContext } from "../../turn/writing-context.js";
import { asText } from "../../values/as-text.js";
import { artifactText } from "../../values/media.js";
import { PATH_PATTERN, splitPath } from "../../values/path.js";

export interface Placeholder {
  readonly source: "state" | "artifact";
  /** A path, or an artifact's name. */
  readonly name: string;
  readonly optional: boolean;
  /** As written, with its braces. */
  readonly text: string;
  readonly offset: number;
}

export type Instruction = readonly (string | Placeholder)[];

const BODY = String.raw`(?:artifact\.[^\s{}?"']+|${PATH_PATTERN})\??`;
const TOKEN = String.raw`\$\{\{?|\{(\{${BODY}\})\}|\{(${BODY})\}`;

/** Splits an instruction at `{path}`, `{path?}` and `{artifact.name}`. `{{key}}` is a literal `{key}`; other braces are text. */
export function parseInstruction(text: string): Instruction {
  // Compiling the Unicode classes takes a millisecond, which a plain instruction need not pay at launch.
  if (!text.includes("{")) return [text];
  const pieces: (string | Placeholder)[] = [];
  let from = 0;
  for (const { 0: whole, 1: escaped, 2: body, index } of text.matchAll(new RegExp(TOKEN, "gu"))) {
    pieces.push(text.slice(from, index), body === undefined ? (escaped ?? whole) : placeholder(body, index));
    from = index + whole.length;
  }
  return [...pieces, text.slice(from)];
}

function placeholder(body: string, offset: number): Placeholder {
  const source = body.startsWith("artifact.") ? "artifact" : "state";
  return {
    source,
    name: body.replace(/^artifact\.|\?$/g, ""),
    optional: body.endsWith("?"),
    text: `{${body}}`,
    offset,
  };
}

export interface RenderedInstruction {
  readonly text: string;
  /** The length of the longest value that was inserted. */
  readonly longestValue: number;
}

/** Inserted values are never read for placeholders again. With `valueBytes`, each is cut to that size. */
export async function renderInstruction(
  instruction: Instruction,
  ctx: WritingContext,
  valueBytes?: number,
): Promise<RenderedInstruction> {
  let [text, longestValue] = ["", 0];
  for (const piece of instruction) {
    if (typeof piece === "string") {
      text += piece;
      continue;
    }
    const whole = await insertionFor(piece, ctx);
    const value = valueBytes === undefined ? whole : shortenText(whole, valueBytes);
    longestValue = Math.max(longestValue, value.length);
    text += value;
  }
  return { text, longestValue };
}

async function insertionFor({ source, name, optional, text }: Placeholder, ctx: WritingContext): Promise<string> {
  const refuse = (why: string): AdkError =>
    new AdkError(
      source === "state" ? "agent" : "artifact",
      `the instruction of "${ctx.agentName}" needs ${text}, which ${why}`,
    );
  if (source === "state") {
    const value = ctx.state.peek(splitPath(name));
    if (value === undefined && !optional) throw refuse(`is not set; write {${name}?} to allow that`);
    return value === undefined ? "" : asText(value);
  }
  const artifact = await ctx.artifacts.load(name);
  if (!artifact && !optional) throw refuse("does not exist");
  const value = artifact ? artifactText(artifact) : "";
  if (value === undefined) throw refuse("is not text");
  return value;
}
