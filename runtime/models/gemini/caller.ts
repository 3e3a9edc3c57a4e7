import { ApiError, GoogleGenAI, type GoogleGenAIOptions } from "@google/genai";
import { AdkError, messageOf } from "../../core/error.js";
import {
  type Connect,
  type Connection,
  cutStream,
  type Failure,
  isTransientStatus,
  networkFailure,
} from "../caller.js";
import { textPiece } from "../conversion.js";
import { isEventStream, wrongBody } from "../reply-body.js";
import { GeminiReply } from "./reply.js";
import { toGeminiRequest } from "./request.js";

const KEYS = ["GOOGLE_API_KEY", "GEMINI_API_KEY"];

interface ErrorBody {
  readonly message?: string;
  readonly details?: readonly {
    readonly retryDelay?: string;
    readonly violations?: readonly { readonly quotaId?: string; readonly quotaValue?: string }[];
  }[];
}

export const connect: Connect = (connection) => {
  const options = clientOptions(connection);
  const { models } = quietClient(options);
  // Vertex is another service, with signatures and call ids of its own.
  const origin = options.vertexai ? { ...connection.origin, source: "gemini vertex" } : connection.origin;
  return {
    // With both, some models refuse the request, and others call tools without end.
    takesOutputSchema: ({ tools }) => tools.length === 0,
    failureOf,
    async *call(request, stream, signal) {
      const body = toGeminiRequest(request, origin);
      const reply = new GeminiReply(origin);
      // The SDK leaves the connection open when its reader stops early.
      const left = new AbortController();
      body.config = {
        ...body.config,
        abortSignal: AbortSignal.any([signal, left.signal]),
        httpOptions: { ...body.config?.httpOptions, fetch: checkedFetch(stream) },
      };
      try {
        if (!stream) reply.add(await models.generateContent(body));
        else {
          for await (const chunk of await models.generateContentStream(body)) {
            for (const { text, thought } of reply.add(chunk)) if (text) yield textPiece(text, thought);
            yield undefined;
          }
        }
      } finally {
        left.abort();
      }
      const whole = reply.response();
      if (!whole) throw cutStream();
      yield whole;
    },
  };
};

/** On Vertex the constructor tells standard output which credential it chose, and has no setting against that. */
function quietClient(options: GoogleGenAIOptions): GoogleGenAI {
  const { debug } = console;
  console.debug = () => {};
  try {
    return new GoogleGenAI(options);
  } finally {
    console.debug = debug;
  }
}

/** The SDK takes any other body for a cut stream, or for broken JSON. */
function checkedFetch(stream: boolean): typeof fetch {
  return async (url, init) => {
    const response = await fetch(url, init);
    const fits = stream ? isEventStream(response) : response.headers.get("content-type")?.includes("json");
    if (!response.ok || fits) return response;
    throw wrongBody(stream ? "an event stream" : "a JSON object", await response.text());
  };
}

/** The SDK looks for Google's default credentials whenever it has no key, so only a Vertex project goes without one. */
export function clientOptions({ declaration, key, variable }: Connection): GoogleGenAIOptions {
  const cloudFlag = variable("GOOGLE_GENAI_USE_ENTERPRISE") ?? variable("GOOGLE_GENAI_USE_VERTEXAI");
  const vertexai = declaration.baseUrl === undefined && cloudFlag?.toLowerCase() === "true";
  const baseUrl = declaration.baseUrl ?? variable(vertexai ? "GOOGLE_VERTEX_BASE_URL" : "GOOGLE_GEMINI_BASE_URL");
  const service = { vertexai, ...(baseUrl && { httpOptions: { baseUrl } }) };
  // The SDK's default differs between its major versions, and previews come to this one first.
  if (!vertexai) return { ...service, apiVersion: "v1beta", apiKey: key(KEYS) ?? "none" };
  const project = variable("GOOGLE_CLOUD_PROJECT");
  if (project && declaration.apiKeyEnv === undefined)
    return { ...service, project, location: variable("GOOGLE_CLOUD_LOCATION") ?? "global" };
  const apiKey = key(KEYS, true);
  if (apiKey) return { ...service, apiKey };
  throw new AdkError("config", "Gemini on Vertex needs a project or a key; set GOOGLE_CLOUD_PROJECT or GOOGLE_API_KEY");
}

function failureOf(error: unknown): Failure {
  if (!(error instanceof ApiError)) {
    if (messageOf(error).startsWith("Incomplete JSON segment")) return cutStream().failure;
    if (error instanceof SyntaxError) return wrongBody("a JSON object", error.message).failure;
    // The SDK's other plain errors are about the request or the credentials.
    return { ...networkFailure(error), transient: error instanceof TypeError };
  }
  const { message, details } = errorBody(error.message);
  const known = Array.isArray(details) ? (details as NonNullable<ErrorBody["details"]>) : [];
  // A day's quota comes with a wait of seconds too, though it will not be back by then.
  const exhausted = known
    .flatMap(({ violations }) => violations ?? [])
    .some(({ quotaId, quotaValue }) => quotaId?.includes("PerDay") || quotaValue === "0");
  const waitMs = Number.parseFloat(known.find(({ retryDelay }) => retryDelay)?.retryDelay ?? "") * 1000;
  return {
    message: typeof message === "string" ? message : error.message,
    status: error.status,
    transient: isTransientStatus(error.status) && !exhausted,
    waitMs: waitMs >= 0 ? waitMs : undefined,
  };
}

/** The SDK keeps the body only as JSON in its message, after a few words if it came in a stream. */
function errorBody(message: string): ErrorBody {
  try {
    return Object(JSON.parse(message.slice(message.indexOf("{"))).error);
  } catch {
    return {};
  }
}
