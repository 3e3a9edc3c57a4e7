export type ErrorKind = "agent" | "tool" | "model" | "session" | "artifact" | "config" | "io" | "json";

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
