import type { ChatCompletion, ChatCompletionChunk } from "openai/resources/chat/completions/completions.js";
import { type Connect, cutStream, RequestFailure } from "../caller.js";
import { textPiece } from "../conversion.js";
import { eventBatches, parseReply } from "../reply-body.js";
import { toChatRequest } from "./chat.js";
import { type ChatDelta, ChatReply } from "./chat-reply.js";
import { createClient, failureOf, reportedFailure } from "./client.js";

export const connect: Connect = (connection) => {
  const client = createClient(connection);
  const { origin, declaration } = connection;
  return {
    // Other servers hold the whole reply to the schema's grammar, so the model could never call a tool.
    takesOutputSchema: ({ tools }) =>
      tools.length === 0 || (declaration.provider === "openai" && declaration.baseUrl === undefined),
    failureOf,
    async *call(request, stream, signal) {
      const body = toChatRequest(request, origin, declaration);
      const reply = new ChatReply();
      if (!stream) {
        const answer = await client.chat.completions.create({ ...body, stream }, { signal }).asResponse();
        const completion = parseReply<ChatCompletion>(await answer.text(), reportedFailure);
        const choice = completion.choices?.[0];
        if (!choice?.message)
          throw new RequestFailure({ message: "the server's answer holds no message", transient: false });
        reply.add(choice.message as ChatDelta, true);
        reply.finishReason = choice.finish_reason ?? undefined;
        reply.usage = completion.usage ?? undefined;
      } else {
        const asking = client.chat.completions.create(
          { stream_options: { include_usage: true }, ...body, stream },
          { signal },
        );
        for await (const batch of eventBatches(await asking.asResponse(), reportedFailure)) {
          for (const text of batch) {
            const { choices, usage } = parseReply<ChatCompletionChunk>(text, reportedFailure);
            const choice = choices?.[0];
            const delta: ChatDelta = choice?.delta ?? {};
            reply.add(delta, false);
            reply.finishReason = choice?.finish_reason || reply.finishReason;
            reply.usage = usage ?? reply.usage;
            const thought = delta.reasoning_content || delta.reasoning;
            if (thought) yield textPiece(thought, true);
            if (delta.content) yield textPiece(delta.content);
          }
          yield undefined;
        }
        if (reply.finishReason === undefined) throw cutStream();
      }
      yield reply.response(origin);
    },
  };
};
