import type { JsonSchema } from "../schema/json-schema.js";
import type { Content, Part, Role } from "./content.js";
import type { JsonObject } from "./json.js";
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
  /** With `responseSchema`, the final answer must be JSON text that fits it. */
  config: ModelSettings & { responseSchema?: JsonSchema };
}

/** Anything but `STOP` means that the answer is not whole, and fails the run. */
export type FinishReason = "STOP" | "MAX_TOKENS" | "SAFETY" | "OTHER";

export interface Usage {
  promptTokenCount?: number;
  /** The answer's tokens, without those of the reasoning. */
  candidatesTokenCount?: number;
  thoughtsTokenCount?: number;
  cachedContentTokenCount?: number;
  totalTokenCount?: number;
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
  /** A piece of streamed text. The stream ends with a response that is not partial and holds the whole reply. */
  partial?: boolean;
  turnComplete?: boolean;
}

export interface LlmCallOptions {
  readonly stream: boolean;
  readonly signal: AbortSignal;
  /** Who is asking. The runtime always says. */
  readonly caller?: SessionKey & { readonly agentName: string };
}

export interface Llm {
  readonly name: string;
  generateContent(request: LlmRequest, options: LlmCallOptions): AsyncIterable<LlmResponse>;
}
