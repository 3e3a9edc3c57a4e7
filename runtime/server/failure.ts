import { randomUUID } from "node:crypto";
import { failureIdOf, isAdkError, isRefusal } from "../core/error.js";
import type { ErrorListener } from "./error-listener.js";

/** A request that is refused. Its message is written for the client. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

/** What a client is told of an error. Each protocol puts it in a body of its own shape. */
export interface Failure {
  readonly status: number;
  readonly message: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** A message that was not written for the client may hold a path or a secret, so only the listener sees it. */
export function failureOf(error: unknown, signal: AbortSignal, onError: ErrorListener): Failure {
  if (error instanceof HttpError) return error;
  const known = isAdkError(error) ? error : undefined;
  if (known && (isRefusal(error) || known.code === "unsupported_media")) return { status: 400, message: known.message };
  if (known?.code === "session_deleted" || known?.code === "cancelled") return { status: 409, message: known.message };
  if (known?.code === "interrupted") return tryAgain("this server is stopping, and another will go on with the run");
  if (signal.aborted) return { status: 499, message: "the request was cancelled" };
  const id = failureIdOf(error) ?? randomUUID();
  if (known?.code === "unavailable") {
    onError(error, id);
    return tryAgain(`the server cannot reach its store or its queue; its log has the cause, under the id ${id}`);
  }
  const [status, what] =
    known?.code === "context_overflow"
      ? [413, "the message is too long for the model"]
      : [500, `the request failed (${known?.kind ?? "internal"} error)`];
  const chosen = onError(error, id)?.tellClient;
  return { status, message: chosen ?? `${what}; the server's log has the cause, under the id ${id}` };
}

function tryAgain(message: string): Failure {
  return { status: 503, message, headers: { "retry-after": "2" } };
}
