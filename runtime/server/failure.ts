import { randomUUID } from "node:crypto";
import { type AdkError, isRefusal } from "../core/error.js";
import type { OrNothing } from "../core/hooks.js";

/** A request that is refused. Its message is written for the client. */
export class HttpError extends Error {
  constructor(
    readonly status: 400 | 401 | 403 | 404 | 409 | 413 | 429,
    message: string,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

/** Told the cause of each failure, with the id that the client was given in its place. It may choose other words for the client. */
export type ErrorListener = (error: unknown, id: string) => OrNothing<{ readonly tellClient: string }>;

export interface Failure {
  readonly status: number;
  /** Google's Python server says `detail`, and its JavaScript server `error`. */
  readonly body: { readonly detail: string; readonly error: string };
  readonly headers?: Readonly<Record<string, string>>;
}

/** What a client is told. Any message but a refusal's may hold a path or a secret, so only the listener sees it. */
export function failureOf(error: unknown, signal: AbortSignal, onError: ErrorListener): Failure {
  if (error instanceof HttpError) return { ...failure(error.status, error.message), headers: error.headers };
  if (isRefusal(error)) return failure(400, error.message);
  if (signal.aborted) return failure(499, "the request was cancelled");
  const id = randomUUID();
  const chosen = onError(error, id)?.tellClient;
  if (chosen !== undefined) return failure(500, chosen);
  const kind = error instanceof Error && error.name === "AdkError" ? (error as AdkError).kind : "internal";
  return failure(500, `the request failed (${kind} error); the server's log has the cause, under the id ${id}`);
}

function failure(status: number, message: string): Failure {
  return { status, body: { detail: message, error: message } };
}
