import type { Content, Part, Role } from "./content.js";
import type { HeldSession } from "./context.js";
import type { JsonObject } from "./json.js";
import type { JsonSchema } from "./json-schema.js";
import type { SessionKey } from "./store.js";
import type { ToolDeclaration } from "./tool.js";

/** A setting that is left out is not sent. */
export interface ModelSettings {
  temperature?: number;
  topP?: number;
  maxOutputTokens?: number;
  stop?: readonly string[];
  seed?: number;
  reasoningEffort?: string;
  /** Passed to the provider as it is. */
  providerOptions?: JsonObject;
}

export interface LlmRequest {
  /** The live history, which grows after this call. A model reads it and never changes it. */
  contents: Content[];
  tools: ToolDeclaration[];
  systemInstruction: string;
  /**
   * With `responseSchema`, the final answer must be JSON text that fits it. With `webSearch`, the model may use its
   * provider's own search.
   */
  config: ModelSettings & { responseSchema?: JsonSchema; webSearch?: boolean };
}

/**
 * Anything but `STOP` means that the reply is not whole. After `MALFORMED_FUNCTION_CALL` the model is asked again, and
 * the others fail the run.
 */
export type FinishReason = "STOP" | "MAX_TOKENS" | "SAFETY" | "MALFORMED_FUNCTION_CALL" | "OTHER";

export interface Usage {
  promptTokenCount?: number;
  /** The answer's tokens, without those of the reasoning. */
  candidatesTokenCount?: number;
  thoughtsTokenCount?: number;
  cachedContentTokenCount?: number;
  /** The part of the prompt that was written to the provider's cache. */
  cacheCreationTokenCount?: number;
  /** What the provider's own tools gave the model, where that is counted apart from the prompt. */
  toolUsePromptTokenCount?: number;
  totalTokenCount?: number;
  /** What these tokens cost. The runtime sets it on an event, from the model's price. */
  cost?: number;
  /** Set on an event that sums several calls, as a compaction does. */
  modelCalls?: number;
}

/** What a million tokens cost. */
export interface Price {
  readonly input: number;
  /** Default: `input`. */
  readonly cachedInput?: number | undefined;
  readonly output: number;
}

/** A part as a model sends it: its calls need neither an id nor arguments. */
export interface ModelPart extends Omit<Part, "functionCall"> {
  functionCall?: { id?: string; name: string; args?: JsonObject; malformedArgs?: string };
}

export interface LlmResponse {
  content?: { role: Role; parts: ModelPart[] };
  finishReason?: FinishReason;
  /** Why the reply is not whole, in the provider's words. */
  finishMessage?: string;
  usage?: Usage;
  /** The provider's own id for the reply. */
  responseId?: string;
  /** The model that answered, as the provider names it. */
  modelVersion?: string;
  /** What the provider's own search found for this reply. */
  sources?: readonly WebSource[];
  /** Set on a partial response that holds only the usage of an attempt which was given up. */
  discarded?: boolean;
  /** A piece of streamed text. The stream ends with a response that is not partial and holds the whole reply. */
  partial?: boolean;
  turnComplete?: boolean;
}

/** A page that a provider's own search has drawn on. */
export interface WebSource {
  readonly url: string;
  readonly title?: string;
}

export interface LlmCallOptions {
  readonly stream: boolean;
  readonly signal: AbortSignal;
  /** Whether another model is asked if this one fails with the code `model_unavailable`. */
  readonly hasFallback?: boolean;
  /** Who is asking, and the message that it is answering. The runtime always says. */
  readonly caller?: SessionKey & { readonly agentName: string; readonly userContent?: Content };
  /** @internal The session that the call is made in, for the command's script. It is new each time a turn is taken up. */
  readonly heldSession?: HeldSession;
}

export interface Llm {
  readonly name: string;
  /** The size of the model's context. With it, a history is compacted before the provider refuses it. */
  readonly contextTokens?: number | undefined;
  /** With it, usage has a cost. */
  readonly price?: Price | undefined;
  /** The models that an agent asks in order, when this one fails with the code `model_unavailable`. */
  readonly fallback?: readonly (Llm | AiSdkModel)[] | undefined;
  /** The API that it speaks. A fallback is sent `providerOptions` only if it speaks the same as the first model. */
  readonly api?: string | undefined;
  /** Why it cannot honour this config, if it cannot. An agent asks when it is made. */
  problemWith?(config: LlmRequest["config"]): string | undefined;
  /** Its keys, which are removed from every error that a model or a client reads. */
  secrets?(): readonly string[];
  generateContent(request: LlmRequest, options: LlmCallOptions): AsyncIterable<LlmResponse>;
}

/** A language model of the AI SDK, which goes wherever an `Llm` does. Its calls are typed by its own package. */
export interface AiSdkModel {
  readonly specificationVersion: "v2" | "v3" | "v4";
  readonly provider: string;
  readonly modelId: string;
  readonly supportedUrls: PromiseLike<Record<string, RegExp[]>> | Record<string, RegExp[]>;
  readonly doGenerate: (options: never) => PromiseLike<unknown>;
  readonly doStream: (options: never) => PromiseLike<unknown>;
}
