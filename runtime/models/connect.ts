import { AdkError, type ErrorCode } from "../core/error.js";
import type { Llm, LlmRequest, LlmResponse, Usage } from "../core/llm.js";
import { importAnthropic } from "../machine/optional-peer.js";
import { credentialsOf } from "../values/credentials.js";
import { redact } from "../values/redaction.js";
import { configProblem } from "./abilities.js";
import type { Adapter, CreateAdapter, Endpoint } from "./adapter.js";
import { withRetries } from "./attempts.js";
import { withOfferedNames } from "./calls.js";
import { type Concession, type Concessions, concessionFor } from "./concessions.js";
import { declarationProblem } from "./declaration-problems.js";
import { type ApiFailure, type FailureKind, RequestFailure } from "./failure.js";
import { withReadableMedia } from "./media.js";
import { checkRoom } from "./no-room.js";
import { planOutput } from "./output-schema.js";
import { renameParameters } from "./parameter-names.js";
import { apiOf, declaredSecrets, keyVariablesOf, type ModelDeclaration } from "./reference.js";
import { withWrittenCalls } from "./written-calls.js";

/** Node's `fetch` gives up after this long, whatever we do. */
const SILENCE_MS = 300_000;
const RETRIES = 3;
const SHOWN_CHARACTERS = 2000;
const CODES: Partial<Record<FailureKind, ErrorCode>> = { overflow: "context_overflow", refused: "request_refused" };

export const ADAPTERS: Readonly<Record<ReturnType<typeof apiOf>, () => Promise<{ createAdapter: CreateAdapter }>>> = {
  responses: () => import("./openai/responses-adapter.js"),
  chat: () => import("./openai/chat-adapter.js"),
  gemini: () => import("./gemini/adapter.js"),
  anthropic: async () => {
    const [sdk, { createAdapter }] = await Promise.all([importAnthropic(), import("./anthropic/adapter.js")]);
    return { createAdapter: (endpoint) => createAdapter(endpoint, sdk) };
  },
};

/** Joins a provider's adapter to what all providers share: keys, media, output schemas, retries and errors. */
export async function connect(
  name: string,
  declaration: ModelDeclaration,
  variable: Endpoint["variable"],
): Promise<Llm["generateContent"]> {
  const { provider, baseUrl, timeoutMs: silenceMs = SILENCE_MS, retries = RETRIES } = declaration;
  const flaw = declarationProblem(declaration);
  if (flaw) throw new AdkError("config", `the model ${name} cannot be called: ${flaw}`);
  const api = apiOf(declaration);
  // The source is stored with each reply, and an address may hold a key.
  const source = [provider, api === provider ? undefined : api, baseUrl && redact(baseUrl, credentialsOf(baseUrl, {}))]
    .filter(Boolean)
    .join(" ");
  let sentKey: string | undefined;
  const adapter = (await ADAPTERS[api]()).createAdapter({
    declaration,
    origin: { source, model: declaration.name },
    variable,
    key(optional = false) {
      sentKey = readKey(name, declaration, variable, optional);
      return sentKey;
    },
  });
  const shown = (text: string): string => {
    const keyless = sentKey && sentKey.length >= 4 ? text.replaceAll(sentKey, "[key]") : text;
    return redact(keyless, declaredSecrets(declaration)).slice(0, SHOWN_CHARACTERS);
  };
  /** The concessions that have led to a reply, and are made from the start in every later request. */
  const proven = new Set<Concession>();

  return async function* (original, { stream, signal, caller, hasFallback = false }) {
    const problem = configProblem(declaration, original.config);
    if (problem) throw new AdkError("config", problem);
    const readable = withReadableMedia(original, adapter.media, caller?.userContent);
    const conceded = new Set(proven);
    for (let hasText = false; ; ) {
      const { request, finish, isRewritten } = plan(readable, adapter, conceded);
      const options = { isShown: stream && !isRewritten, signal, silenceMs, retries };
      const withheld: LlmResponse[] = [];
      /** The usage of a whole reply that cannot be used. */
      let wasted: Usage | undefined;
      try {
        for await (const response of withRetries((attempt) => adapter.call(request, conceded, attempt), options)) {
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
        if (wasted) yield { partial: true, usage: wasted, discarded: true };
        if (!(error instanceof RequestFailure)) throw error;
        const failure = { ...error.failure, message: shown(error.failure.message) };
        if (failure.kind === "slip")
          return yield { finishReason: "MALFORMED_FUNCTION_CALL", finishMessage: failure.message, turnComplete: true };
        const concession = concessionFor(error.failure, adapter.concessions, conceded);
        if (!concession || hasText) throw errorOf(name, failure, code);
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

function readKey(
  model: string,
  declaration: ModelDeclaration,
  variable: Endpoint["variable"],
  optional: boolean,
): string | undefined {
  const names = keyVariablesOf(declaration);
  const key = names.map(variable).find((value) => value !== undefined);
  if (key === undefined && names.length > 0 && (!optional || declaration.apiKeyEnv !== undefined))
    throw new AdkError("config", `the model ${model} needs a key; set ${names.join(" or ")}`);
  // Left to `fetch`, such a key would be quoted in the error.
  if (key !== undefined && /[^ -~]/.test(key))
    throw new AdkError("config", `the key in ${names.join(" or ")} holds characters that no key has`);
  return key;
}

/** Where another model can be asked, a server's error that may be about the content is taken for an outage too. */
function codeOf({ kind, isOutage, mayBeRefusal }: ApiFailure, hasFallback: boolean): ErrorCode | undefined {
  const isUnavailable = kind === "transient" || isOutage || (kind === "refused" && mayBeRefusal);
  return hasFallback && isUnavailable ? "model_unavailable" : CODES[kind];
}

/** The SDK's own error is not the cause, since it can hold the key. */
function errorOf(model: string, failure: ApiFailure, code: ErrorCode | undefined): AdkError {
  const { status, message, tokens } = failure;
  return new AdkError("model", `the model ${model} failed${status ? ` with status ${status}` : ""}: ${message}`, {
    cause: failure,
    code,
    tokens,
  });
}
