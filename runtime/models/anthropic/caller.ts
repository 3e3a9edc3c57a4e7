import Anthropic, { APIConnectionError, APIError } from "@anthropic-ai/sdk";
import type { Message, RawMessageStreamEvent } from "@anthropic-ai/sdk/resources/messages/messages";
import { LONGEST_TIMER_MS } from "../../values/units.js";
import {
  type Connect,
  type Connection,
  cutStream,
  type Failure,
  isTransientStatus,
  networkFailure,
  requestedWaitMs,
  withoutHeaders,
} from "../caller.js";
import { eventBatches, parseReply } from "../reply-body.js";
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
      const answer = await messages.create({ ...body, stream }, { signal }).asResponse();
      if (!stream) reply.addMessage(parseReply<Message>(await answer.text(), reportedFailure));
      else {
        for await (const batch of eventBatches(answer, reportedFailure)) {
          for (const text of batch) {
            const event = parseReply<RawMessageStreamEvent>(text, reportedFailure);
            ended ||= event.type === "message_stop";
            yield reply.addEvent(event);
          }
          yield undefined;
        }
      }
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
    // Stands for no timeout, which the SDK cannot be given.
    timeout: LONGEST_TIMER_MS,
    streamIdleTimeout: null,
  });
}

function failureOf(error: unknown): Failure {
  if (!(error instanceof APIError) || error instanceof APIConnectionError) return networkFailure(error);
  const { status, headers } = error;
  const failure = reportedFailure(
    { message: error.message.replace(/^\d+ /, ""), ...Object(error.error).error },
    status,
  );
  return {
    ...failure,
    transient: failure.transient && headers?.get("x-should-retry") !== "false",
    waitMs: requestedWaitMs(headers),
  };
}

/** An error object from a response's body, or from inside a stream, where there is no status. */
function reportedFailure({ type, message, details }: Record<string, unknown>, status?: number): Failure {
  const exhausted = type === "billing_error" || String(Object(details).error_code).endsWith("spend_limit_reached");
  const transient = status === undefined ? TRANSIENT_TYPES.has(type) : isTransientStatus(status);
  return { message: String(message ?? type ?? "no reason was given"), status, transient: transient && !exhausted };
}
