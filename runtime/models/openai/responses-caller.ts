import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses.js";
import type { LlmResponse } from "../../core/llm.js";
import { type Connect, cutStream, RequestFailure } from "../caller.js";
import { textPiece } from "../conversion.js";
import { eventBatches, parseReply } from "../reply-body.js";
import { createClient, failureOf, reportedFailure } from "./client.js";
import { fromResponse, toResponsesRequest } from "./responses.js";

export const connect: Connect = (connection) => {
  const client = createClient(connection);
  const { origin, declaration } = connection;
  const isOpenAi = declaration.provider === "openai" && declaration.baseUrl === undefined;
  const finish = (response: Response, output: readonly ResponseOutputItem[], cap = Infinity): LlmResponse => {
    if (response.status === "failed" || response.error) throw new RequestFailure(reportedFailure(response.error ?? {}));
    if (!Array.isArray(output))
      throw new RequestFailure({ message: "the server's answer is not a response", transient: false });
    // llama.cpp calls a reply complete even when the cap cut it.
    const cut = !isOpenAi && (response.usage?.output_tokens ?? 0) >= cap;
    return { ...fromResponse(response, output, origin), ...(cut && { finishReason: "MAX_TOKENS" }) };
  };
  return {
    // Other servers may ignore `text.format` without a word, as llama.cpp does.
    takesOutputSchema: () => isOpenAi,
    failureOf,
    async *call(request, stream, signal) {
      const body = toResponsesRequest(request, origin);
      const answer = await client.responses.create({ ...body, stream }, { signal }).asResponse();
      if (!stream) {
        const response = parseReply<Response>(await answer.text(), reportedFailure);
        yield finish(response, response.output, request.config.maxOutputTokens);
        return;
      }
      const done: ResponseOutputItem[] = [];
      let isCommentary = false;
      for await (const batch of eventBatches(answer, reportedFailure)) {
        for (const text of batch) {
          const event = parseReply<ResponseStreamEvent>(text, reportedFailure);
          switch (event.type) {
            case "response.output_text.delta":
              yield textPiece(event.delta, isCommentary);
              break;
            case "response.reasoning_summary_text.delta":
              yield textPiece(event.delta, true);
              break;
            case "response.output_item.added":
              isCommentary = event.item.type === "message" && event.item.phase === "commentary";
              break;
            case "response.output_item.done":
              done.push(event.item);
              break;
            case "error":
              throw new RequestFailure(reportedFailure(event));
            case "response.completed":
            case "response.incomplete":
            case "response.failed":
              yield finish(
                event.response,
                done.length >= (event.response.output?.length ?? 0) ? done : event.response.output,
                request.config.maxOutputTokens,
              );
              return;
          }
        }
        yield undefined;
      }
      throw cutStream();
    },
  };
};
