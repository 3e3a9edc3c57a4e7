import { AdkError, isAdkError, messageOf } from "../../core/error.js";
import type { Llm, LlmRequest, LlmResponse } from "../../core/llm.js";
import { withFallbacks } from "../../models/as-llm.js";
import { BYTES_PER_TOKEN, weightOfRequest } from "../compaction/weight.js";

export interface FallbackAsking {
  ask(model: Llm, request: LlmRequest, hasFallback: boolean): Promise<LlmResponse>;
  /** Whether it is too late for another model: the run is cancelled, or its caller has been shown a piece of a reply. */
  isTooLate(): boolean;
  /** Gives up what the last model has sent. */
  discard(): Promise<void>;
}

/**
 * Asks the model and, if it is unavailable, each of its fallbacks until one answers. Any other failure of the first
 * model is the request's or the application's, and another model would only hide it.
 */
export async function askWithFallbacks(first: Llm, request: LlmRequest, asking: FallbackAsking): Promise<LlmResponse> {
  const models = [...withFallbacks(first)];
  const failures: unknown[] = [];
  for (const model of models) {
    if (model !== first) await asking.discard();
    try {
      const sent = model === first ? request : requestFor(model, first, request);
      return await asking.ask(model, sent, model !== models.at(-1));
    } catch (error) {
      const isUnavailable = isAdkError(error) && error.code === "model_unavailable";
      if (asking.isTooLate() || (model === first && !isUnavailable)) throw error;
      failures.push(error);
    }
  }
  throw allFailed(models, failures);
}

/** The history was fitted to the first model, and a smaller one's server may cut it without a word. */
function requestFor({ name, api, contextTokens: limit }: Llm, first: Llm, request: LlmRequest): LlmRequest {
  const sent = limit === undefined ? 0 : Math.floor(weightOfRequest(request) / BYTES_PER_TOKEN);
  if (limit !== undefined && sent > limit) {
    const message = `the request takes about ${sent} tokens, and ${name} takes ${limit}`;
    throw new AdkError("model", message, { code: "context_overflow", tokens: { sent, limit } });
  }
  const { providerOptions: _, ...config } = request.config;
  return api === first.api ? request : { ...request, config };
}

/** If a fallback turned the history down, the error says so, and a shorter or a plainer history is then tried. */
function allFailed(models: readonly Llm[], failures: readonly unknown[]): AdkError {
  const reasons = failures.map((failure, index) => {
    const [name, message] = [models[index]?.name ?? "", messageOf(failure)];
    return message.includes(name) ? message : `${name}: ${message}`;
  });
  const withCode = (code: AdkError["code"]): AdkError | undefined =>
    failures.filter(isAdkError).find((failure) => failure.code === code);
  const { code = "model_unavailable", tokens } = withCode("context_overflow") ?? withCode("request_refused") ?? {};
  const cause = new AggregateError(failures);
  return new AdkError("model", `no model answered: ${reasons.join("; ")}`, { cause, code, tokens });
}
