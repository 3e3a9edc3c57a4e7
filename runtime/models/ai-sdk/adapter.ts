import { addAbortListener } from "node:events";
import type { JsonObject } from "../../core/json.js";
import type { AiSdkModel, LlmRequest, LlmResponse } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Adapter } from "../adapter.js";
import type { Concessions } from "../request/concessions.js";
import { withProviderOptions } from "../request/conversion.js";
import { checkIsStream, ownError } from "./failures.js";
import { untakenType } from "./media.js";
import { promptOf } from "./prompt.js";
import { Reply } from "./reply.js";
import type { CallOptions, Calls } from "./specification.js";
import { Omissions } from "./warnings.js";

/** It streams only for a caller that does, as the AI SDK itself would, since a middleware may wrap only one of the two calls. */
export function createAdapter(name: string, model: AiSdkModel, providerOptions: JsonObject | undefined): Adapter {
  const calls = model as Calls;
  // One provider serves many models, and each takes only the signatures that it made itself.
  const origin = { source: `ai-sdk ${name}`, model: model.modelId };
  const recipient = { origin, tagsFiles: model.specificationVersion === "v4" };
  const omissions = new Omissions(name);

  function optionsOf(request: LlmRequest, conceded: Concessions, abortSignal: AbortSignal): CallOptions {
    const { tools, config } = request;
    const offered = tools.map(({ name, description, parameters: inputSchema }) => {
      return { type: "function", name, description, inputSchema } as const;
    });
    return compact<CallOptions>({
      prompt: promptOf(request, recipient, conceded),
      tools: tools.length > 0 ? offered : undefined,
      responseFormat: config.responseSchema && { type: "json", schema: config.responseSchema },
      temperature: config.temperature,
      topP: config.topP,
      maxOutputTokens: config.maxOutputTokens,
      stopSequences: config.stop,
      seed: config.seed,
      reasoning: config.reasoningEffort,
      providerOptions: providerOptions
        ? withProviderOptions(providerOptions, config.providerOptions)
        : config.providerOptions,
      abortSignal,
    });
  }

  async function* streamInto(reply: Reply, options: CallOptions): AsyncGenerator<LlmResponse[]> {
    const { stream, response } = await untilAborted(calls.doStream(options), options.abortSignal);
    const reader = stream.getReader();
    const cancel = (): void => void reader.cancel().catch(() => {});
    const listener = addAbortListener(options.abortSignal, cancel);
    const checkIfBlank = (): void => {
      if (reply.isBlank && !options.abortSignal.aborted) checkIsStream(response?.headers);
    };
    // Given a page, one provider finds no event in it, and another fails to parse it.
    const next = (): ReturnType<typeof reader.read> =>
      reader.read().catch((error: unknown) => {
        checkIfBlank();
        throw error;
      });
    try {
      for (let read = await next(); !read.done; read = await next()) {
        const part = read.value;
        if (part.type === "error") throw part.error;
        if (part.type === "stream-start") omissions.check(part.warnings, options);
        const piece = reply.add(part);
        yield piece ? [piece] : [];
      }
      checkIfBlank();
    } finally {
      listener[Symbol.dispose]();
      cancel();
    }
  }

  return {
    concessions: ["noStream", "noOutputSchema", "noSystemRole"],
    parameterName: /^[\w.-]{1,64}$/,
    hasWrittenCalls: true,
    // Many providers hold the whole reply to the schema, so the model could never call a tool.
    takesOutputSchema: ({ tools }, conceded) => tools.length === 0 && !conceded.has("noOutputSchema"),
    async *call(request, conceded, signal, isStreamed) {
      const reply = new Reply(origin);
      try {
        const options = optionsOf(request, conceded, signal);
        if (isStreamed && !conceded.has("noStream")) yield* streamInto(reply, options);
        else {
          const result = await untilAborted(calls.doGenerate(options), signal);
          reply.addWhole(result);
          omissions.check(result.warnings, options, reply.usage);
        }
        yield [reply.response()];
      } catch (error) {
        if (reply.usage) yield [{ partial: true, usage: reply.usage }];
        throw untakenType(error, request.contents) ?? ownError(error);
      }
    },
  };
}

/** A middleware, or a provider that waits for its credentials, may not heed the signal. */
function untilAborted<Result>(work: PromiseLike<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => listener[Symbol.dispose]());
  });
}
