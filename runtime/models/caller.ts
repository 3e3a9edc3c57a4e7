import type { LlmRequest, LlmResponse } from "../core/llm.js";
import type { ModelDeclaration } from "./reference.js";

/** Whose reply a part came from. Only the same `source` is sent its `replay` data. */
export interface Origin {
  readonly source: string;
  readonly model: string;
}

/** All that a provider's caller is told. It takes keys from here alone, never from its SDK's own defaults. */
export interface Connection {
  readonly declaration: ModelDeclaration;
  readonly origin: Origin;
  /** The value of a variable, from the `env` option or the process. */
  variable(name: string): string | undefined;
  /**
   * The key to send: from `apiKeyEnv`, or else from the first of the provider's usual variables that is set.
   * A declared `baseUrl` gets no usual key. Unless the key is `optional`, a missing one throws.
   */
  key(usual: readonly string[], optional?: boolean): string | undefined;
}

/** Why a request failed. */
export interface Failure {
  readonly message: string;
  readonly status?: number | undefined;
  /** Whether the same request could succeed later. An exhausted quota could not. */
  readonly transient: boolean;
  /** How long the server asked us to wait. */
  readonly waitMs?: number | undefined;
}

/** Thrown by a caller that has judged a failure itself, such as an error inside a stream. */
export class RequestFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export function cutStream(): RequestFailure {
  return new RequestFailure({ message: "the stream ended before the reply was complete", transient: true });
}

/** One API, on its official SDK. It makes a single attempt, with the SDK's own retries and timeouts off. */
export interface Caller {
  /** Whether the API can hold this request to `config.responseSchema`. If not, the answer is asked for through a tool. */
  takesOutputSchema(request: LlmRequest): boolean;
  /**
   * Yields partial text, then one whole response. `undefined` stands for any other sign of life in a stream.
   * Throws `cutStream()` when there is no end marker, and an `AdkError` for a request that the API cannot take.
   */
  call(request: LlmRequest, stream: boolean, signal: AbortSignal): AsyncIterable<LlmResponse | undefined>;
  /** Reads an error of the SDK's. */
  failureOf(error: unknown): Failure;
}

export type Connect = (connection: Connection) => Caller;

/** Default headers that remove those which an SDK reads from a variable, as lines of `Name: value`. */
export function withoutHeaders(lines: string | undefined): Record<string, null> {
  return Object.fromEntries((lines?.match(/^[^:\n]+(?=:)/gm) ?? []).map((name) => [name.trim(), null]));
}

export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || status >= 500;
}

/** `retry-after-ms`, or `retry-after` in seconds or as a date. */
export function requestedWaitMs(headers: Pick<Headers, "get"> | undefined): number | undefined {
  const after = headers?.get("retry-after") ?? "";
  const waits = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return waits.find((wait) => wait >= 0);
}

/** A failure to connect or to read, which `fetch` reports with the reason in its causes. */
export function networkFailure(error: unknown): Failure {
  const messages: string[] = [];
  for (let cause = error; cause instanceof Error && messages.length < 4; cause = cause.cause) {
    messages.push(cause.message.replace(/\.$/, "") || String(Reflect.get(cause, "code")));
  }
  return { message: messages.join(": ") || String(error), transient: true };
}
