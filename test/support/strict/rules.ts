import type { JsonObject, ModelDeclaration } from "adk-gen";
import type { Received, Reply } from "../loopback.js";

export interface Asked {
  /** The text of the last message from the user that has any. */
  readonly lastUserText: string;
  /** Whether the request ends with the results of calls. */
  readonly afterResults: boolean;
  readonly hasTools: boolean;
}

export interface Answer {
  readonly text?: string;
  readonly calls?: readonly { readonly name: string; readonly args?: JsonObject }[];
  /** The provider's own search finds `PAGE`, and the text cites it. */
  readonly searches?: boolean;
  readonly finish?: "length";
  /** The stream closes, or falls silent, before its end marker. */
  readonly ending?: "cut" | "stall";
  readonly status?: 400 | 500;
}

export interface Streamed {
  readonly text: string;
  readonly calls: readonly { readonly id: string; readonly name: string; readonly args: JsonObject }[];
  readonly isCapped: boolean;
  readonly searches?: boolean;
  /** The size of the prompt. */
  readonly tokens: number;
}

/** What one API refuses, and how it words and frames its answers. */
export interface StrictApi {
  readonly declaration: ModelDeclaration;
  readonly variables: { readonly url: string; readonly key: string };
  /** The words for a lone surrogate. */
  readonly brokenText: string;
  readonly filtered: Reply;
  problems(body: Received["body"]): Generator<string, undefined>;
  overflow(sent: number, limit: number): string;
  error(status: number, message: string): object;
  asked(body: Received["body"]): Asked;
  stream(reply: Streamed): { body: object[]; end: object[] };
}

export const OUTPUT_TOKENS = 5;
export const PAGE = { url: "https://example.com/tides", title: "Tide tables" };
export const TOOL_NAME = /^[a-zA-Z0-9_-]{1,64}$/;
export const WEB_IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

const SIGNATURES: Record<string, RegExp> = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "image/heic": /^.{4}ftyp/s,
  "image/heif": /^.{4}ftyp/s,
  "application/pdf": /^%PDF/,
};

/** Whether the data starts as a file of its type does. */
export function isOfType(mimeType: string, base64: string): boolean {
  return (SIGNATURES[mimeType] ?? /./s).test(Buffer.from(base64.slice(0, 32), "base64").toString("latin1"));
}

/** Whether a data URL holds a file of one of the types, or the URL is on the web. */
export function isUrlOf(types: readonly string[], url: string): boolean {
  const [head, mimeType] = /^data:([^;,]*);base64,/.exec(url) ?? [];
  return head ? types.includes(mimeType) && isOfType(mimeType, url.slice(head.length)) : /^https?:/.test(url);
}
