import { AdkError } from "../../core/error.js";
import { isRecord, parseJson } from "../../values/json.js";
import { HIDDEN } from "../../values/secrets/credentials.js";
import { type ApiFailure, failureOf, RequestFailure, wrongBody } from "../failures/failure.js";
import { reportedFailure } from "../failures/reported-failure.js";
import { withRequest } from "../failures/wrong-path.js";

/** A long word that is not all letters. The model's key is not known here, and a server that rejects one may quote it. */
const LIKE_A_KEY = /(?![A-Za-z]+(?![\w+/=~-]))(?<![\w+/=~-])[\w+/=~-]{12,}/g;

/** The fields that are read from a provider's error. The request's body, which it holds too, never is. */
interface SdkError {
  readonly name?: string;
  readonly message?: string;
  readonly type?: string;
  readonly code?: string | number;
  readonly url?: string;
  readonly statusCode?: number;
  readonly isRetryable?: boolean;
  readonly responseBody?: string;
  readonly responseHeaders?: Record<string, string>;
  /** What did not fit the provider's schema for an event. */
  readonly value?: unknown;
}

/** What a provider has thrown, or sent as a part of its stream, as an error that keeps nothing of it but the reason. */
export function ownError(error: unknown): AdkError | RequestFailure {
  if (error instanceof AdkError || error instanceof RequestFailure) return error;
  const { name, statusCode = 0, isRetryable, responseBody, value }: SdkError = Object(error);
  if (statusCode >= 300) return new RequestFailure(statusFailure(error as SdkError, statusCode));
  if (!(error instanceof Error)) return reportedFailure(isRecord(error) ? error : String(error));
  if (name === "AI_LoadAPIKeyError" || name === "AI_LoadSettingError") return new AdkError("config", error.message);
  if (isRecord(value) && (value.error || value.object === "error")) return reportedFailure(value);
  if (responseBody !== undefined) return wrongBody("a model's reply", responseBody);
  const failure = failureOf(error);
  return new RequestFailure(isRetryable ? { ...failure, kind: "transient" } : failure);
}

/** For a stream in which the provider found nothing. It keeps the body to itself, so only the type can tell a proxy's page. */
export function checkIsStream(headers: Record<string, string> | undefined): void {
  const type = new Headers(headers).get("content-type");
  if (type && !/stream|ndjson|jsonl/i.test(type)) throw wrongBody("a model's reply", `a body of the type ${type}`);
}

function statusFailure(error: SdkError, status: number): ApiFailure {
  const { message, type, code, responseBody, isRetryable } = error;
  const headers = new Headers(error.responseHeaders);
  const body = responseBody || { message, type, code };
  // AWS names the kind of an error only in a header.
  const awsType = headers.get("x-amzn-errortype")?.replace(/:.*/s, "");
  const labelled = awsType ? { type: awsType, error: parseJson(responseBody ?? "") ?? body } : body;
  const failure = withRequest(reportedFailure(labelled, { status, headers }).failure, error.url);
  if (status === 401 || status === 403) return { ...failure, message: failure.message.replace(LIKE_A_KEY, HIDDEN) };
  return isRetryable && status < 500 && failure.kind === "refused" ? { ...failure, kind: "transient" } : failure;
}
