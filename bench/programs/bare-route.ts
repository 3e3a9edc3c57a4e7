// The least that a chat route can do with Node's `fetch`: no framework, no checks and no store.

import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { add } from "../chats/job.js";

interface Delta {
  readonly content?: string;
  readonly tool_calls?: { readonly id: string; readonly function: { readonly arguments: string } }[];
}

async function ask(role: string, content: string | undefined): Promise<Delta[]> {
  const body = JSON.stringify({ messages: [{ role, content }] });
  const stream = await (await fetch(String(process.argv[2]), { method: "POST", body })).text();
  return (stream.match(/\{.*/g) ?? []).map((frame) => JSON.parse(frame).choices[0].delta);
}

const server = createServer(async (request, response) => {
  const { messages } = (await json(request)) as { messages: { parts: { text: string }[] }[] };
  const call = (await ask("user", messages[0]?.parts[0]?.text))[0]?.tool_calls?.[0];
  const input = JSON.parse(String(call?.function.arguments));
  const output = add(input);
  const pieces = (await ask("tool", JSON.stringify(output))).flatMap(({ content }) => content ?? []);
  const chunks = [
    { type: "tool-input-available", toolCallId: call?.id, input },
    { type: "tool-output-available", toolCallId: call?.id, output },
    ...pieces.map((delta) => ({ type: "text-delta", delta })),
  ];
  response.end(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join(""));
}).listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
