import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { answerPieces, operandsOf } from "../chats/job.js";

interface Message {
  readonly role: string;
  readonly content: string;
}

/** The chat job's instant model, behind OpenAI's chat protocol on loopback. */
export async function startProvider(): Promise<{ url: string } & Disposable> {
  const server = createServer(async (request, response) => {
    const { messages } = (await json(request)) as { messages: Message[] };
    const frames = replyTo(messages.at(-1) as Message).map((choice) =>
      JSON.stringify({ choices: [{ index: 0, ...choice }] }),
    );
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end([...frames, "[DONE]"].map((frame) => `data: ${frame}\n\n`).join(""));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

function replyTo({ role, content }: Message): object[] {
  if (role === "tool") {
    const pieces = answerPieces(JSON.parse(content).sum).map((piece) => ({ delta: { content: piece } }));
    return [...pieces, { delta: {}, finish_reason: "stop" }];
  }
  const call = { name: "add", arguments: JSON.stringify(operandsOf(content)) };
  const delta = { tool_calls: [{ index: 0, id: "call_1", type: "function", function: call }] };
  return [{ delta }, { delta: {}, finish_reason: "tool_calls" }];
}
