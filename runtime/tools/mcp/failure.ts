// What the client's errors say about a request and its session.
import {
  INVALID_PARAMS,
  METHOD_NOT_FOUND,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import { AdkError, messageOf } from "../../core/error.js";
import { isRecord, parseJson } from "../../values/json.js";
import { redact } from "../../values/secrets/redaction.js";
import { networkCodeOf, wasNeverSent } from "../network-failure.js";

const QUOTED_CHARACTERS = 1000;
/** The protocol answers an unknown session with 404. Servers also use the others for it. */
const LOST_SESSION_STATUSES: ReadonlySet<unknown> = new Set([400, 401, 404, 410]);
const REFUSAL_STATUSES: ReadonlySet<unknown> = new Set([...LOST_SESSION_STATUSES, 403, 405, 413, 415, 422, 429, 431]);

export function statusOf(error: unknown): number | undefined {
  return error instanceof SdkHttpError ? error.status : undefined;
}

export function mayBeLostSession(error: unknown): boolean {
  return LOST_SESSION_STATUSES.has(statusOf(error));
}

/** Whether a failed `initialize` may mean that the server speaks only a protocol that has none. */
export function mayBeNewerProtocol(error: unknown): boolean {
  const status = statusOf(error);
  if (status !== undefined) return status < 500 && ![401, 403, 429].includes(status);
  return error instanceof ProtocolError || (error instanceof SdkError && error.code !== SdkErrorCode.RequestTimeout);
}

/** What the model is told of a failed call. It hears that the tool did not run only where that is certain. */
export function fateOf(tool: string, error: unknown): string {
  if (wasNeverSent(error)) return `could not be reached, so ${tool} did not run`;
  if (REFUSAL_STATUSES.has(statusOf(error))) return `refused ${tool}`;
  // The official servers also give the code for invalid parameters when a tool has run and its result is invalid.
  if (error instanceof ProtocolError && (error.code === INVALID_PARAMS || error.code === METHOD_NOT_FOUND))
    return `answered ${tool} with an error`;
  return `gave no result for ${tool}, which may or may not have run`;
}

/** Of a JSON-RPC error in an HTTP error's body this gives only the message, so it is the same for any request's id. */
export function reasonOf(error: unknown): string {
  if (error instanceof SdkHttpError) {
    const body = parseJson(String(error.data.text));
    const said = isRecord(body) && body.error ? body.error : error;
    return `${messageOf(said)} (status ${error.status})`;
  }
  const detail = error instanceof ProtocolError ? JSON.stringify(error.data) : networkCodeOf(error);
  return detail ? `${messageOf(error)} (${detail})` : messageOf(error);
}

/**
 * The client's error could hold a secret, so the cause is only its redacted reason. An error that the server sent has no
 * cause, which marks it as written for the model, so that it keeps its paths.
 */
export function toolError(what: string, error: unknown, lastWords: string, secrets: readonly string[]): AdkError {
  const reason = redact(reasonOf(error), secrets).slice(0, QUOTED_CHARACTERS);
  if (error instanceof ProtocolError) return new AdkError("tool", `${what}: ${reason}`);
  const quoted = lastWords && `; it last wrote: ${redact(lastWords, secrets).slice(-QUOTED_CHARACTERS)}`;
  return new AdkError("tool", `${what}: ${reason}${quoted}`, { cause: reason });
}
