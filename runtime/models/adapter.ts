import type { LlmRequest, LlmResponse } from "../core/llm.js";
import type { ModelDeclaration } from "./reference.js";
import type { Concession, Concessions } from "./request/concessions.js";
import type { MediaSupport } from "./request/media.js";

/** Whose reply a part came from. Only the same `source` is sent its `replay` data. */
export interface Origin {
  readonly source: string;
  readonly model: string;
}

/** All that an adapter is told. It takes keys from here alone, never from its SDK's own defaults. */
export interface Endpoint {
  readonly declaration: ModelDeclaration;
  readonly origin: Origin;
  /** The value of a variable, from the `env` option or the process. */
  variable(name: string): string | undefined;
  /** The declared address, or else that of the provider's variable. With neither, the SDK's own is used. */
  readonly address: string | undefined;
  /** The key to send, if the server needs one. A declared `baseUrl` gets none but that of `apiKeyEnv`. */
  readonly key: string | undefined;
}

/** One API, on its official SDK. It makes a single attempt, with the SDK's own retries and timeouts off. */
export interface Adapter {
  /** The changes that it can make to a request that a server refuses, in the order in which they are tried. */
  readonly concessions: readonly Concession[];
  /** What the name of a tool's parameter must match, if the API has a rule for that. */
  readonly parameterName?: RegExp;
  /** Whether open models are served on this API, whose calls a server may pass on as text. */
  readonly hasWrittenCalls?: boolean;
  /** What to try when the server does not know the request's path. */
  readonly wrongPathHint?: string | undefined;
  /** Whether the API can hold this request to `config.responseSchema`. If not, the answer is asked for through a tool. */
  takesOutputSchema(request: LlmRequest, conceded: Concessions): boolean;
  /**
   * Yields the partial responses of each read, and last the whole one. An empty batch shows that the server is alive.
   * `isStreamed` says whether the caller has asked for a stream.
   */
  call(
    request: LlmRequest,
    conceded: Concessions,
    signal: AbortSignal,
    isStreamed: boolean,
  ): AsyncIterable<readonly LlmResponse[]>;
}

/** The adapter of a built-in provider, whose limits on files are known beforehand. */
export interface ProviderAdapter extends Adapter {
  readonly media: MediaSupport;
}

export type CreateAdapter = (endpoint: Endpoint) => ProviderAdapter;
