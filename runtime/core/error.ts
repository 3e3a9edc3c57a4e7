export type ErrorKind = "agent" | "tool" | "model" | "session" | "artifact" | "config" | "io" | "json";

/** The failures that the runtime, or a caller, can do something about. */
export type ErrorCode =
  /** The request is larger than the model takes. The history is compacted, and the model asked again. */
  | "context_overflow"
  /** The provider refused the request for what may be its content. The model is asked again on a plainer history. */
  | "request_refused"
  /** A model with fallbacks cannot be reached, or its retries or its quota are spent. The next one is asked. */
  | "model_unavailable"
  /** An agent has used up its `limits.tokens`. */
  | "token_limit"
  /** The user's own message holds a kind of file that the model cannot read. */
  | "unsupported_media"
  /** The run was cancelled because its session was deleted. */
  | "session_deleted"
  /** The store, or the queue of background runs, cannot be reached. The same request may work later. */
  | "unavailable"
  /** A durable run was cancelled by its id, by a new message or by a rewind. */
  | "cancelled"
  /** This process has stopped running a durable run, which is not over. */
  | "interrupted"
  /** A call's arguments do not fit its tool, which did not run. */
  | "invalid_arguments";

export interface AdkErrorOptions {
  readonly cause?: unknown;
  readonly code?: ErrorCode | undefined;
  /** With `context_overflow`: how many tokens were sent and how many fit, as far as the provider said. */
  readonly tokens?: { readonly sent?: number | undefined; readonly limit?: number | undefined } | undefined;
}

/** These are registered symbols, since a project may load another copy of the runtime than the command does. */
const REFUSAL = Symbol.for("adk-gen.refusal");
const FAILURE_ID = Symbol.for("adk-gen.failure-id");

/** The one error that adk-gen throws. `kind` says which part failed. */
export class AdkError extends Error {
  override readonly name = "AdkError";
  readonly kind: ErrorKind;
  declare readonly code?: ErrorCode;
  declare readonly tokens?: NonNullable<AdkErrorOptions["tokens"]>;

  constructor(kind: ErrorKind, message: string, options: AdkErrorOptions = {}) {
    super(message, options);
    this.kind = kind;
    if (options.code) this.code = options.code;
    if (options.tokens) this.tokens = options.tokens;
  }
}

/** True for the error of any copy of the runtime. */
export function isAdkError(error: unknown): error is AdkError {
  return error instanceof Error && error.name === "AdkError";
}

/** The words of whatever was thrown. Libraries throw plain objects too, and Node an `AggregateError` with no message. */
export function messageOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error);
  const { message, errors } = error as { message?: unknown; errors?: unknown };
  if (typeof message === "string" && message !== "") return message;
  if (Array.isArray(errors) && errors.length > 0) return messageOf(errors[0]);
  if (error instanceof Error) return error.name;
  try {
    return JSON.stringify(message ?? error);
  } catch {
    return "an object with no message";
  }
}

/** Gives a failure in a user's code or a library its kind and its place, and keeps it as the cause. */
export function asAdkError(kind: ErrorKind, where: string, error: unknown): AdkError {
  return isAdkError(error) ? error : new AdkError(kind, `${where}: ${messageOf(error)}`, { cause: error });
}

/** Runs the checks on a request. What they throw is marked as the request's fault, and its sender may read it. */
export function refusing<T>(check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw error instanceof AdkError ? refusal(error) : error;
  }
}

export function refusal(error: AdkError): AdkError {
  return Object.defineProperty(error, REFUSAL, { value: true, configurable: true });
}

export function isRefusal(error: unknown): error is AdkError {
  return error instanceof Error && REFUSAL in error;
}

/** For a refusal that a user's code met: the request that started that code was not at fault. */
export function withoutRefusal(error: unknown): unknown {
  if (isRefusal(error)) Reflect.deleteProperty(error, REFUSAL);
  return error;
}

/** Ties a failed run's error to the event that records it. */
export function setFailureId(error: unknown, eventId: string): void {
  if (error instanceof Error) Reflect.defineProperty(error, FAILURE_ID, { value: eventId, configurable: true });
}

/** The id of the event that records this failure, if a run stored one. */
export function failureIdOf(error: unknown): string | undefined {
  return error instanceof Error ? Reflect.get(error, FAILURE_ID) : undefined;
}
