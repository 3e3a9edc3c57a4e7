import type { JsonObject } from "./json.js";

export type Role = "user" | "model" | "tool";

export interface FunctionCall {
  /** Unique in a store. The runtime assigns it, whatever a model sent. */
  id: string;
  name: string;
  args: JsonObject;
}

export interface FunctionResponse {
  id: string;
  name: string;
  /** The tool's result if that is an object, `{ result }` if not, and `{ error }` on failure. */
  response: JsonObject;
}

/** One piece of a message, in Google ADK's JSON shape. Exactly one of these keys is set. */
export interface Part {
  text?: string;
  /** `data` is base64. */
  inlineData?: { mimeType: string; data: string };
  fileData?: { mimeType: string; fileUri: string };
  functionCall?: FunctionCall;
  functionResponse?: FunctionResponse;
}

export interface Content {
  role: Role;
  parts: Part[];
}

/** Builds a message. A string stands for a text part. */
export function content(role: Role, ...parts: (string | Part)[]): Content {
  return { role, parts: parts.map((part) => (typeof part === "string" ? { text: part } : part)) };
}

/** The text parts of a message, joined. */
export function textOf(message: Content | undefined): string {
  let text = "";
  for (const part of message?.parts ?? []) text += part.text ?? "";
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
