// Reads what an engine's process reports of a call. None of it is trusted.

import type { Json } from "../../core/json.js";
import { isRecord, parseJson } from "../../values/json.js";
import { MAX_VALUE_DEPTH } from "../../values/schema/validate.js";
import type { CapturedOutput, Output } from "../engine.js";

/** The value of the last expression, or `null` if these bytes are not one that fits. */
export function outputFrom(json: Uint8Array, outputBytes: number): Output {
  const text = json.length > 0 && json.length <= outputBytes ? decodeText(json) : "null";
  const output = parseJson(text);
  if (!isSound(output, 0)) return { output: null };
  const isReordered = /"\d+":/.test(text) && keyOrderIn(text) !== keyOrderIn(JSON.stringify(output));
  return isReordered ? { output, outputText: text } : { output };
}

/** Where the whole-number keys stand among the keys of JSON text. Those are the only ones that parsing moves. */
function keyOrderIn(text: string): string {
  const keys = text.match(/"[^"\\]*(?:\\.[^"\\]*)*":?/g)?.filter((token) => token.endsWith(":")) ?? [];
  return keys.map((key) => (/^"\d+":$/.test(key) ? key : "")).join();
}

/** The most that a report may take. In JSON a byte of output may take six, and there are two streams. */
export function maxReportBytes(outputBytes: number): number {
  return 12 * outputBytes + 2 ** 16;
}

export function capturedFrom(reported: unknown, outputBytes: number): CapturedOutput {
  const fields = isRecord(reported) ? reported : {};
  const text = (value: unknown): string => (typeof value === "string" ? value.slice(0, outputBytes) : "");
  return {
    stdout: text(fields.stdout),
    stderr: text(fields.stderr),
    stdoutTruncated: fields.stdoutTruncated === true,
    stderrTruncated: fields.stderrTruncated === true,
  };
}

/** Parsed JSON may still be too deep, or hold an infinite number. Unlike `validate`, this makes no copy of a large value. */
function isSound(value: unknown, depth: number): value is Json {
  if (value === undefined || depth > MAX_VALUE_DEPTH) return false;
  if (typeof value !== "object" || value === null) return typeof value !== "number" || Number.isFinite(value);
  return (Array.isArray(value) ? value : Object.values(value)).every((item) => isSound(item, depth + 1));
}

export function decodeText(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}
