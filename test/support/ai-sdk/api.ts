import type { AiSdkModel } from "adk-gen";
import type { Received, Reply } from "../loopback.js";

export const KEY = "loopback-key-0123456789";
export const USAGE = { input: 100, cached: 60, output: 7 };

export interface Answer {
  readonly thought?: string;
  readonly text?: string;
  /** `args` is JSON text, or whatever the model wrote in its place. */
  readonly calls?: readonly { readonly name: string; readonly args?: string }[];
  /** The reason for the reply's end, in the API's own words. */
  readonly reason?: string;
  /** Before its end, the stream closes, falls silent, loses its connection or reports a fault of the server's. */
  readonly ending?: "cut" | "stall" | "lost" | "fault";
}

/** A provider's real package, and what its API refuses and how that frames its answers. */
export interface PackagedApi {
  readonly modelId: string;
  readonly capReason: string;
  readonly overflow: string;
  create(url: string, modelId: string): AiSdkModel;
  problems(body: Received["body"]): Generator<string, undefined>;
  error(status: number, message: string): Reply;
  isStream(request: Received): boolean;
  whole(answer: Answer, ids: readonly string[]): object;
  stream(answer: Answer, ids: readonly string[]): { type: string; body: Buffer[]; end: Buffer[]; fault: Buffer };
}
