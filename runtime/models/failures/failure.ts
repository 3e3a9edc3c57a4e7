import type { AdkErrorOptions } from "../../core/error.js";
import type { Usage } from "../../core/llm.js";

/** This is well over what an error shows, so that a key is hidden before the text is cut. */
export const KEPT_CHARACTERS = 8192;

export type FailureKind =
  /** The same request could succeed later. */
  | "transient"
  /** The request is larger than the model takes. */
  | "overflow"
  /** The request was refused for what may be its content. A wrong guess costs the agent one more request. */
  | "refused"
  /** The server could not read what the model wrote, and the model may do better when it is asked again. */
  | "slip"
  /** No change to the request would help, as with a wrong key or an exhausted quota. */
  | "final";

/** Why a request to a model's API failed. */
export interface ApiFailure {
  readonly kind: FailureKind;
  readonly message: string;
  readonly status?: number | undefined;
  /** The method and the path that were asked for, where the status may blame those. */
  readonly request?: string | undefined;
  /** How long the server asked us to wait. */
  readonly waitMs?: number | undefined;
  /** Whether a transient failure counts as a refusal once every attempt has met it. */
  readonly mayBeRefusal?: boolean;
  /** Set on a final failure that is the server's and not the request's, such as an exhausted quota or a proxy's page. */
  readonly isOutage?: boolean;
  /** The usage of a reply that came whole, where the request then counts as refused. */
  readonly spent?: Usage | undefined;
  readonly tokens?: AdkErrorOptions["tokens"];
}

/** Carries a failure out through an SDK. Its own message is fixed, since the SDKs drop an error whose words tell of a timeout. */
export class RequestFailure extends Error {
  constructor(readonly failure: ApiFailure) {
    super("the request failed");
  }
}

export function cutStream(): RequestFailure {
  return new RequestFailure({ kind: "transient", message: "the stream ended before the reply was complete" });
}

/** The cause is most often a wrong address or a proxy's own page, which another attempt would get again. */
export function wrongBody(expected: string, text: string): RequestFailure {
  const shown = text.trim().slice(0, KEPT_CHARACTERS) || "(nothing)";
  return new RequestFailure({
    kind: "final",
    isOutage: true,
    message: `the server sent what is not ${expected}: ${shown}`,
  });
}

/** Reads whatever an attempt threw. `fetch` reports a lost connection as a `TypeError`, with the reason in its causes. */
export function failureOf(error: unknown): ApiFailure {
  const messages: string[] = [];
  for (let cause = error; cause instanceof Error && messages.length < 4; cause = cause.cause) {
    if (cause instanceof RequestFailure) return cause.failure;
    messages.push(cause.message.replace(/\.$/, "") || String(Reflect.get(cause, "code")));
  }
  return { kind: error instanceof TypeError ? "transient" : "final", message: messages.join(": ") || String(error) };
}
