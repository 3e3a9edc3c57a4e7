export type ErrorKind = "agent" | "tool" | "model" | "session" | "artifact" | "config" | "io" | "json";

/** A registered symbol, since a project may load another copy of the runtime than the command does. */
const REFUSAL = Symbol.for("adk-gen.refusal");

/** The one error that adk-gen throws. `kind` says which part failed. */
export class AdkError extends Error {
  override readonly name = "AdkError";
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.kind = kind;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Gives a failure in a user's code or a library its kind and its place, and keeps it as the cause. */
export function asAdkError(kind: ErrorKind, where: string, error: unknown): AdkError {
  return error instanceof AdkError ? error : new AdkError(kind, `${where}: ${messageOf(error)}`, { cause: error });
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
