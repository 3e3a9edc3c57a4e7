import Anthropic, { APIConnectionError, APIError } from "@anthropic-ai/sdk";
import {
  type Connect,
  type Connection,
  cutStream,
  type Failure,
  isTransientStatus,
  LONGEST_TIMER_MS,
  networkFailure,
  requestedWaitMs,
  withoutHeaders,
} from "../caller.js";
import { MessageReply } from "./reply.js";
import { toMessagesRequest } from "./request.js";
import { fitsOutputFormat } from "./schemas.js";

const TRANSIENT_TYPES: ReadonlySet<unknown> = new Set([
  "overloaded_error",
  "api_error",
  "rate_limit_error",
  "timeout_error",
]);

export const connect: Connect = (connection) => {
  const { messages } = createClient(connection);
  const { origin } = connection;
  return {
    takesOutputSchema: ({ config }) => fitsOutputFormat(config.responseSchema ?? {}),
    failureOf,
    async *call(request, stream, signal) {
      const { body, prefix } = toMessagesRequest(request, origin);
      const reply = new MessageReply();
      let ended = !stream;
      if (!stream) reply.addMessage(await messages.create({ ...body, stream }, { signal }));
      else {
        for await (const event of await messages.create({ ...body, stream }, { signal })) {
          ended ||= event.type === "message_stop";
          yield reply.addEvent(event);
        }
      }
      // The SDK's iterator ends quietly on an abort or a cut.
      const whole = ended && reply.response(origin, prefix);
      if (!whole) throw cutStream();
      yield whole;
    },
  };
};

function createClient({ declaration: { baseUrl }, key, variable }: Connection): Anthropic {
  // The SDK sends a key and a token alike, as a bearer.
  const apiKey = key(["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]);
  return new Anthropic({
    // With no credential the SDK would look for a profile, so one is given and its header then removed.
    apiKey: apiKey ?? "none",
    baseURL: baseUrl ?? variable("ANTHROPIC_BASE_URL"),
    defaultHeaders: {
      ...(baseUrl !== undefined && withoutHeaders(process.env.ANTHROPIC_CUSTOM_HEADERS)),
      Authorization: apiKey ? `Bearer ${apiKey}` : null,
    },
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    streamIdleTimeout: null,
  });
}

function failureOf(error: unknown): Failure {
  if (!(error instanceof APIError) || error instanceof APIConnectionError) return networkFailure(error);
  const { status, headers } = error;
  const { type, message, details } = Object(Object(error.error).error);
  const exhausted = type === "billing_error" || String(details?.error_code).endsWith("spend_limit_reached");
  const transient = status === undefined ? TRANSIENT_TYPES.has(type) : isTransientStatus(status);
  return {
    message: typeof message === "string" ? message : error.message.replace(/^\d+ /, ""),
    status,
    transient: transient && !exhausted && headers?.get("x-should-retry") !== "false",
    waitMs: requestedWaitMs(headers),
  };
}
