import { createServer, type Server } from "node:http";
import { json } from "node:stream/consumers";
import {
  convertToModelMessages,
  isStepCount,
  type LanguageModel,
  pipeUIMessageStreamToResponse,
  streamText,
  tool,
  toUIMessageStream,
  type UIMessage,
} from "ai";
import { z } from "zod";
import { add, DESCRIPTION, INSTRUCTION } from "./job.js";

const tools = {
  add: tool({ description: DESCRIPTION, inputSchema: z.object({ a: z.number(), b: z.number() }), execute: add }),
};

/** The SDK's own route, straight on `node:http`. It stores nothing. */
export function routeFor(model: LanguageModel): Server {
  return createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    const { messages } = (await json(request)) as { messages: UIMessage[] };
    const { stream } = streamText({
      model,
      instructions: INSTRUCTION,
      tools,
      messages: await convertToModelMessages(messages),
      stopWhen: isStepCount(5),
    });
    pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream }) });
  });
}
