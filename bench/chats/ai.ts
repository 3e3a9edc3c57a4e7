import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import {
  convertToModelMessages,
  isStepCount,
  pipeUIMessageStreamToResponse,
  streamText,
  tool,
  toUIMessageStream,
  type UIMessage,
} from "ai";
import { z } from "zod";
import { instantModel } from "./instant-model.js";
import { add, type ChatServer, DESCRIPTION, INSTRUCTION } from "./job.js";

const tools = {
  add: tool({ description: DESCRIPTION, inputSchema: z.object({ a: z.number(), b: z.number() }), execute: add }),
};

/** The SDK's own route, straight on `node:http`. It stores nothing. */
export const start: ChatServer = async (host, port) =>
  createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    const { messages } = (await json(request)) as { messages: UIMessage[] };
    const { stream } = streamText({
      model: instantModel,
      instructions: INSTRUCTION,
      tools,
      messages: await convertToModelMessages(messages),
      stopWhen: isStepCount(5),
    });
    pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream }) });
  }).listen(port, host);
