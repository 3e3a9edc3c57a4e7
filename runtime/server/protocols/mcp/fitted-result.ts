import { setImmediate } from "node:timers/promises";
import type { CallToolResult } from "@modelcontextprotocol/server";
import type { SavedVersion } from "../../../core/artifacts.js";
import type { SessionKey } from "../../../core/store.js";
import { jsonBytes } from "../../../session/history/shorten.js";
import { fileBlocks } from "./files.js";
import { cutToFit, STREAMED_RESULT_BYTES } from "./result-size.js";
import type { Serving } from "./serving.js";

/** The result and then the files, as far as the client can take them. */
export async function fittedResult(
  result: CallToolResult,
  serving: Serving,
  key: SessionKey,
  saved: readonly SavedVersion[],
): Promise<CallToolResult> {
  const mostBytes = serving.resultBytes();
  const cut = cutToFit(result, mostBytes);
  const files = await fileBlocks(serving.runner.store.artifacts, key, saved, mostBytes - jsonBytes(cut));
  const fitted = { ...cut, content: [...cut.content, ...files] };
  if (jsonBytes(fitted) <= STREAMED_RESULT_BYTES) return fitted;
  // A report that was sent meanwhile, or is on its way, turns the reply into a stream, which holds less.
  await setImmediate();
  return serving.resultBytes() < mostBytes ? fittedResult(result, serving, key, saved) : fitted;
}
