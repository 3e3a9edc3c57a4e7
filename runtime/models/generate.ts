import { AdkError, type ErrorCode } from "../core/error.js";
import type { Llm, LlmRequest, LlmResponse, Usage } from "../core/llm.js";
import type { Adapter } from "./adapter.js";
import { type ApiFailure, type FailureKind, RequestFailure } from "./failures/failure.js";
import { checkRoom } from "./failures/no-room.js";
import { withRetries } from "./failures/retries.js";
import type { ModelDeclaration } from "./reference.js";
import { withOfferedNames } from "./reply/calls.js";
import { withWrittenCalls } from "./reply/written-calls.js";
import { type Concession, type Concessions, concessionFor } from "./request/concessions.js";
import { planOutput } from "./request/output-schema.js";
import { renameParameters } from "./request/parameter-names.js";

/** Node's `fetch` gives up after this long, whatever we do. */
const SILENCE_MS = 300_000;
const RETRIES = 3;
const SHOWN_CHARACTERS = 2000;
const CODES: Partial<Record<FailureKind, ErrorCode>> = { overflow: "context_overflow", refused: "request_refused" };

/** Joins an adapter to what all of them share: output schemas, retries, concessions and errors. */
export function generateThrough(
  name: string,
  adapter: Adapter,
  { timeoutMs: silenceMs = SILENCE_MS, retries = RETRIES }: Pick<ModelDeclaration, "timeoutMs" | "retries">,
  withoutSecrets: (text: string) => string,
): Llm["generateContent"] {
  /** The concessions that have led to a reply, and are made from the start in every later request. */
  const proven = new Set<Concession>();

  return async function* (original, { stream, signal, hasFallback = false }) {
    const conceded = new Set(proven);
    for (let hasText = false; ; ) {
      const { request, finish, isRewritten } = plan(original, adapter, conceded);
      const options = { isShown: stream && !isRewritten, signal, silenceMs, retries };
      const withheld: LlmResponse[] = [];
      /** The usage of a whole reply that cannot be used. */
      let wasted: Usage | undefined;
      try {
        for await (const response of withRetries(
          (attempt) => adapter.call(request, conceded, attempt, stream),
          options,
        )) {
          hasText ||= response.content !== undefined;
          if (!response.partial) {
            for (const concession of conceded) proven.add(concession);
            wasted = response.usage;
            checkRoom(response, request);
            yield finish(response);
          } else if (stream && isRewritten && !response.discarded) withheld.push(response);
          else yield response;
        }
        return;
      } catch (error) {
        const code = error instanceof RequestFailure ? codeOf(error.failure, hasFallback) : undefined;
        // Text that is handed over counts as streamed, and no other model could then be asked.
        yield* code === "model_unavailable" ? withheld.filter(({ content }) => !content) : withheld;
        if (error instanceof RequestFailure) wasted ??= error.failure.spent;
        if (wasted) yield { partial: true, usage: wasted, discarded: true };
        if (!(error instanceof RequestFailure)) throw error;
        const failure = shown(error.failure, withoutSecrets);
        if (failure.kind === "slip")
          return yield { finishReason: "MALFORMED_FUNCTION_CALL", finishMessage: failure.message, turnComplete: true };
        const concession = concessionFor(error.failure, adapter.concessions, conceded);
        if (!concession || hasText) throw errorOf(name, failure, code, adapter);
        conceded.add(concession);
      }
    }
  };
}

/** The request as the API takes it, and the way back from its reply. The pieces of a rewritten reply are not streamed. */
function plan(
  original: LlmRequest,
  adapter: Adapter,
  conceded: Concessions,
): { request: LlmRequest; finish: (response: LlmResponse) => LlmResponse; isRewritten: boolean } {
  const output = planOutput(original, (native) => adapter.takesOutputSchema(native, conceded));
  const { request, restore } = renameParameters(output.request, adapter.parameterName);
  const finish = (response: LlmResponse): LlmResponse => {
    const called = adapter.hasWrittenCalls ? withWrittenCalls(response, request.tools) : response;
    const named = restore(withOfferedNames(called, request.tools));
    return output.finish?.(named) ?? named;
  };
  return { request, finish, isRewritten: output.finish !== undefined };
}

/** Where another model can be asked, a server's error that may be about the content is taken for an outage too. */
function codeOf({ kind, isOutage, mayBeRefusal }: ApiFailure, hasFallback: boolean): ErrorCode | undefined {
  const isUnavailable = kind === "transient" || isOutage || (kind === "refused" && mayBeRefusal);
  return hasFallback && isUnavailable ? "model_unavailable" : CODES[kind];
}

function shown(failure: ApiFailure, withoutSecrets: (text: string) => string): ApiFailure {
  const { message, request } = failure;
  return {
    ...failure,
    message: withoutSecrets(message).slice(0, SHOWN_CHARACTERS),
    ...(request && { request: withoutSecrets(request) }),
  };
}

/** The SDK's own error is not the cause, since it can hold the key. */
function errorOf(model: string, failure: ApiFailure, code: ErrorCode | undefined, adapter: Adapter): AdkError {
  const { kind, status, request, message, tokens } = failure;
  const how = `${status ? ` with status ${status}` : ""}${request ? ` for ${request}` : ""}`;
  // A final failure blames the key or the model's name, so the server knows the path.
  const hint = request && kind !== "final" && adapter.wrongPathHint;
  return new AdkError("model", `the model ${model} failed${how}: ${message}${hint ? `\n${hint}` : ""}`, {
    cause: failure,
    code,
    tokens,
  });
}
