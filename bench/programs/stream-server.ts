import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { serveMeasurements } from "../measure.js";

// Answers OpenAI's two APIs with a stream of `CHUNKS` words, or of one word for the model named `brief`.

const CHUNKS = Number(process.argv[2]);
const frames = (items: object[]): string => items.map((item) => `data: ${JSON.stringify(item)}\n\n`).join("");
const words = Array.from({ length: CHUNKS }, () => "word ");

const chatChunk = (delta: object, finish_reason: string | null = null): object => ({
  id: "chatcmpl-1",
  object: "chat.completion.chunk",
  created: 1,
  model: "m",
  choices: [{ index: 0, delta, finish_reason }],
});
const chat = `${frames([...words.map((content) => chatChunk({ content })), chatChunk({}, "stop")])}data: [DONE]\n\n`;

const item = (text: string): object => ({
  type: "message",
  id: "msg_1",
  role: "assistant",
  content: [{ type: "output_text", text, annotations: [] }],
});
const response = (text: string): object => ({
  id: "resp_1",
  created_at: 1,
  model: "m",
  status: "completed",
  output: [item(text)],
  usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 },
});
const responses = frames([
  { type: "response.output_item.added", output_index: 0, item: item("") },
  ...words.map((delta, index) => ({
    type: "response.output_text.delta",
    sequence_number: index,
    item_id: "msg_1",
    output_index: 0,
    content_index: 0,
    delta,
  })),
  { type: "response.output_item.done", output_index: 0, item: item(words.join("")) },
  { type: "response.completed", response: response(words.join("")) },
]);
const brief = frames([{ type: "response.completed", response: response("word ") }]);

const server = createServer(async (request, reply) => {
  const isBrief = Buffer.concat(await request.toArray()).includes('"model":"brief"');
  reply.writeHead(200, { "content-type": "text/event-stream" });
  reply.end(isBrief ? brief : request.url?.endsWith("/responses") ? responses : chat);
}).listen(0, "127.0.0.1");
await once(server, "listening");
serveMeasurements(async () => (server.address() as AddressInfo).port);
