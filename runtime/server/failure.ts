import { randomUUID } from "node:crypto";
import { failureIdOf, isAdkError, isRefusal } from "../core/error.js";
import type { OrNothing } from "../core/hooks.js";

const REMEMBERED_FAILURES = 1000;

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

/** Told the cause of each failure, with the id that the client was given in its place. It may choose other words for the client. */
export type ErrorListener = (error: unknown, id: string) => OrNothing<{ readonly tellClient: string }>;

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

/** The listener, made safe to call: when it throws or rejects, both errors go to the console. */
export function safeListener(listener: ErrorListener = logError): ErrorListener {
  return (error, id) => {
    const listenerFailed = (thrown: unknown): void => {
      logError(error, id);
      console.error("the onError listener failed:", thrown);
    };
    try {
      const chosen = listener(error, id);
      Promise.resolve(chosen).catch(listenerFailed);
      return chosen;
    } catch (thrown) {
      return listenerFailed(thrown);
    }
  };
}

/** A stored failure reaches everyone who follows or repeats its run. The listener is told once, and its words serve them all. */
export function onceForEachFailure(listener: ErrorListener): ErrorListener {
  const told = new Map<string, ReturnType<ErrorListener>>();
  return (error, id) => {
    if (failureIdOf(error) !== id) return listener(error, id);
    if (!told.has(id)) told.set(id, listener(error, id));
    if (told.size > REMEMBERED_FAILURES) told.delete(told.keys().next().value as string);
    return told.get(id);
  };
}

function logError(error: unknown, id: string): void {
  console.error(`request ${id} failed:`, error);
}
