import type { CallToolResult } from "@modelcontextprotocol/server";
import { jsonBytes, shortenText } from "../../../session/history/shorten.js";
import { textBlock } from "./results.js";

/** The official clients drop a connection on stdio at a message of 10 MiB. */
export const RESULT_BYTES = 6 * 2 ** 20;
/** The official Python client refuses an event of over 1 MiB. The rest of that is left for the notes and the envelope. */
export const STREAMED_RESULT_BYTES = 960 * 2 ** 10;

/** The result with its texts cut to fit. An output cannot be cut, so one that is too large makes the result an error. */
export function cutToFit(result: CallToolResult, mostBytes: number): CallToolResult {
  if (jsonBytes(result) <= mostBytes) return result;
  const { content, structuredContent, ...rest } = result;
  const outputBytes = jsonBytes({ structuredContent });
  const keepsOutput = outputBytes <= mostBytes;
  const room = mostBytes - (keepsOutput ? outputBytes : 0);
  const text = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
  const what = keepsOutput ? "the text" : "the output";
  const note = `The run has ended, but only a part of ${what} fits in this result. All of it is saved in the session.`;
  const cut = { ...rest, content: [textBlock(shortenText(text, room)), textBlock(note)] };
  if (!keepsOutput) return { ...cut, isError: true };
  return structuredContent === undefined ? cut : { ...cut, structuredContent };
}
