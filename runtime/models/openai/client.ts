import OpenAI, { APIConnectionError, APIError } from "openai";
import { messageOf } from "../../core/error.js";
import { isRecord } from "../../values/json.js";
import { LONGEST_TIMER_MS } from "../../values/units.js";
import {
  type Connection,
  type Failure,
  isTransientStatus,
  networkFailure,
  requestedWaitMs,
  withoutHeaders,
} from "../caller.js";

const OLLAMA_PORT = "11434";
const TRANSIENT_CODES: ReadonlySet<unknown> = new Set(["server_error", "rate_limit_exceeded", "server_is_overloaded"]);

/** The SDK's client for OpenAI or a compatible server. Only OpenAI itself is sent what the SDK finds in the environment. */
export function createClient({ declaration: { provider, baseUrl }, key, variable }: Connection): OpenAI {
  const isOllama = provider === "ollama";
  const apiKey = isOllama ? key(["OLLAMA_API_KEY"], true) : key(["OPENAI_API_KEY"]);
  const foreign = isOllama || baseUrl !== undefined;
  return new OpenAI({
    // The SDK insists on a key, so one is given and its header then removed.
    apiKey: apiKey ?? "none",
    baseURL:
      baseUrl ??
      (isOllama ? ollamaAddress(variable("OLLAMA_BASE_URL") ?? variable("OLLAMA_HOST")) : variable("OPENAI_BASE_URL")),
    ...(foreign && { organization: null, project: null }),
    defaultHeaders: {
      ...(foreign && withoutHeaders(process.env.OPENAI_CUSTOM_HEADERS)),
      Authorization: apiKey ? `Bearer ${apiKey}` : null,
    },
    maxRetries: 0,
    // Stands for no timeout, which the SDK cannot be given.
    timeout: LONGEST_TIMER_MS,
  });
}

/** `OLLAMA_HOST` may be a bare host, a host and a port, or a URL. */
export function ollamaAddress(host = "127.0.0.1"): string {
  const hasScheme = host.includes("://");
  const url = new URL(hasScheme ? host : `http://${host.replace(/^:/, "127.0.0.1:")}`);
  if (!hasScheme && !/:\d+(\/|$)/.test(host)) url.port = OLLAMA_PORT;
  return `${url.href.replace(/\/(v1\/?)?$/, "")}/v1`;
}

export function failureOf(error: unknown): Failure {
  if (!(error instanceof APIError) || error instanceof APIConnectionError) return networkFailure(error);
  const body = isRecord(error.error) ? error.error : { message: messageOf(error).replace(/^\d+ /, "") };
  return { ...reportedFailure(body, error.status), waitMs: requestedWaitMs(error.headers) };
}

/** An error object from a response's body, or from inside a stream, where there is no status. */
export function reportedFailure(
  { message, code, type }: { message?: unknown; code?: unknown; type?: unknown },
  status?: number,
): Failure {
  const exhausted = code === "insufficient_quota" || type === "insufficient_quota";
  const transient =
    status === undefined ? TRANSIENT_CODES.has(code) || TRANSIENT_CODES.has(type) : isTransientStatus(status);
  return { message: String(message ?? code ?? "no reason was given"), status, transient: transient && !exhausted };
}
