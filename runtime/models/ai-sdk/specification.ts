import type { Json, JsonObject } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";

// The parts of the AI SDK's language model specification that are used here, over its versions 2, 3 and 4.

/** Version 4 tags a file's data, and the versions before it do not. A string is base64. */
export type FileData =
  | string
  | Uint8Array
  | URL
  | { readonly type: "data"; readonly data: string | Uint8Array }
  | { readonly type: "url"; readonly url: URL; readonly originalUrl?: string };

export type PromptPart = { readonly providerOptions?: JsonObject } & (
  | { readonly type: "text" | "reasoning"; readonly text: string }
  | { readonly type: "file" | "reasoning-file"; readonly mediaType: string; readonly data: FileData }
  | { readonly type: "custom"; readonly kind: string }
  | {
      readonly type: "tool-call";
      readonly toolCallId: string;
      readonly toolName: string;
      readonly input: Json;
      readonly providerExecuted?: boolean;
    }
  | {
      readonly type: "tool-result";
      readonly toolCallId: string;
      readonly toolName: string;
      readonly output: { readonly type: "json" | "error-json"; readonly value: Json };
    }
);

export type Message =
  | { readonly role: "system"; readonly content: string }
  | { readonly role: "user" | "assistant" | "tool"; readonly content: readonly PromptPart[] };

export interface CallOptions {
  readonly prompt: readonly Message[];
  readonly tools?: readonly { type: "function"; name: string; description: string; inputSchema: JsonSchema }[];
  readonly responseFormat?: { readonly type: "json"; readonly schema: JsonSchema };
  readonly temperature?: number;
  readonly topP?: number;
  readonly maxOutputTokens?: number;
  readonly stopSequences?: readonly string[];
  readonly seed?: number;
  readonly reasoning?: string;
  readonly providerOptions?: JsonObject;
  readonly abortSignal: AbortSignal;
}

export interface Warning {
  readonly type: string;
  readonly feature?: string;
  /** Version 2's name for `feature`. */
  readonly setting?: string;
  readonly details?: string;
}

/** Version 2 gives the unified reason alone. */
export type Finish = string | { readonly unified: string; readonly raw?: string | undefined };

/** Version 2 gives plain counts. */
export interface TokenCounts {
  readonly inputTokens?:
    | number
    | { readonly total?: number; readonly cacheRead?: number; readonly cacheWrite?: number };
  readonly outputTokens?: number | { readonly total?: number; readonly reasoning?: number };
  readonly totalTokens?: number;
  readonly reasoningTokens?: number;
  readonly cachedInputTokens?: number;
}

/** A finished part of a reply. */
export type ContentPart = { readonly providerMetadata?: JsonObject | undefined } & (
  | { readonly type: "text" | "reasoning"; readonly text: string }
  | { readonly type: "file" | "reasoning-file"; readonly mediaType: string; readonly data: FileData }
  | { readonly type: "source"; readonly url?: string; readonly title?: string }
  | { readonly type: "custom"; readonly kind: string }
  | {
      readonly type: "tool-call";
      readonly toolCallId: string;
      readonly toolName: string;
      readonly input: string;
      readonly providerExecuted?: boolean;
    }
  | {
      readonly type: "tool-result";
      readonly toolCallId: string;
      readonly toolName: string;
      readonly result: Json;
      readonly isError?: boolean;
      readonly preliminary?: boolean;
    }
  | { readonly type: "tool-approval-request" }
);

/** One step in the streaming of a text or a reasoning. */
export interface BlockEvent {
  readonly type: `${"text" | "reasoning"}-${"start" | "delta" | "end"}`;
  readonly id: string;
  readonly delta?: string;
  readonly providerMetadata?: JsonObject;
}

export interface ResponseMetadata {
  readonly id?: string;
  readonly modelId?: string;
}

export type StreamPart =
  | ContentPart
  | BlockEvent
  | { readonly type: "stream-start"; readonly warnings?: readonly Warning[] }
  | ({ readonly type: "response-metadata" } & ResponseMetadata)
  | { readonly type: "finish"; readonly finishReason: Finish; readonly usage?: TokenCounts | undefined }
  | { readonly type: "error"; readonly error: unknown };

export interface Generated {
  readonly content: readonly ContentPart[];
  /** The JSON that was asked for, where the reply has other text too. */
  readonly structuredOutputText?: string;
  readonly finishReason: Finish;
  readonly usage?: TokenCounts;
  readonly response?: ResponseMetadata;
  readonly warnings?: readonly Warning[];
}

export interface Streamed {
  readonly stream: ReadableStream<StreamPart>;
  readonly response?: { readonly headers?: Record<string, string> };
}

/** The calls that `AiSdkModel` leaves untyped. */
export interface Calls {
  doGenerate(options: CallOptions): PromiseLike<Generated>;
  doStream(options: CallOptions): PromiseLike<Streamed>;
}
