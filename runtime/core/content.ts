import type { JsonObject } from "./json.js";

export type Role = "user" | "model" | "tool";

export interface FunctionCall {
  /** Unique in a store. The runtime assigns it, whatever a model sent. */
  id: string;
  name: string;
  args: JsonObject;
  /** What the model sent, when that was no JSON object. Such a call gets an error, and never runs. */
  malformedArgs?: string;
}

export interface FunctionResponse {
  id: string;
  name: string;
  /** The tool's result if that is an object, `{ result }` if not, and `{ error }` on failure. */
  response: JsonObject;
}

/** One piece of a message, in Google ADK's JSON shape: text, data, a file, a call or a call's result. */
export interface Part {
  text?: string;
  /** Marks `text` as the model's reasoning, which is no part of its answer. */
  thought?: boolean;
  /** `data` is base64, and `displayName` is the file's name. */
  inlineData?: { mimeType: string; data: string; displayName?: string };
  /** A file by its address. When that is one of the session's artifacts, a model is given `note` in its place. */
  fileData?: { mimeType: string; fileUri: string; displayName?: string; note?: string };
  functionCall?: FunctionCall;
  functionResponse?: FunctionResponse;
  /** The id that the model itself gave to `functionCall`, kept for replay. */
  providerCallId?: string;
  /** What the provider that made this part needs back, such as a signature. No other provider is sent it. */
  replay?: Replay;
}

export interface Replay {
  /** The provider, and its address when that is not the usual one. */
  source: string;
  model: string;
  data: JsonObject;
}

export interface Content {
  role: Role;
  parts: Part[];
}

/** Builds a message. A string stands for a text part. */
export function content(role: Role, ...parts: (string | Part)[]): Content {
  return { role, parts: parts.map((part) => (typeof part === "string" ? { text: part } : part)) };
}

export function textPart(text: string): Part {
  return { text };
}

export function inlineData(mimeType: string, bytes: Uint8Array, displayName?: string): Part {
  const data = Buffer.from(bytes).toString("base64");
  return { inlineData: displayName === undefined ? { mimeType, data } : { mimeType, data, displayName } };
}

export function fileData(mimeType: string, fileUri: string): Part {
  return { fileData: { mimeType, fileUri } };
}

export function mimeTypeOf(part: Part): string | undefined {
  return (part.inlineData ?? part.fileData)?.mimeType;
}

export function fileUriOf(part: Part): string | undefined {
  return part.fileData?.fileUri;
}

export function bytesOf(part: Part): Uint8Array | undefined {
  return part.inlineData && Buffer.from(part.inlineData.data, "base64");
}

export function isMedia(part: Part): boolean {
  return mimeTypeOf(part) !== undefined;
}

/** The text of a message, without the model's reasoning. */
export function textOf(message: Content | undefined): string {
  let text = "";
  for (const part of message?.parts ?? []) if (!part.thought) text += part.text ?? "";
  return text;
}

export function functionCallsOf(message: Content | undefined): FunctionCall[] {
  const calls: FunctionCall[] = [];
  for (const part of message?.parts ?? []) if (part.functionCall) calls.push(part.functionCall);
  return calls;
}

export function functionResponsesOf(message: Content | undefined): FunctionResponse[] {
  const responses: FunctionResponse[] = [];
  for (const part of message?.parts ?? []) if (part.functionResponse) responses.push(part.functionResponse);
  return responses;
}
