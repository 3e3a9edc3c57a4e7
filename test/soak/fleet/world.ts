import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** A function has run. */
export interface Effect {
  readonly runId: string;
  readonly name: string;
  readonly callId: string;
}

/** What lies outside the product, and outlasts its processes: a model, and the system that the functions act on. */
export interface World extends Disposable {
  readonly url: string;
  readonly effects: readonly Effect[];
}

interface ChatRequest {
  readonly messages: readonly { content: string; tool_calls?: readonly { function: { name: string } }[] }[];
  readonly tools: readonly { function: { name: string; parameters: { properties: object } } }[];
}

/** An effect is made before its answer is sent, so a process that dies meanwhile cannot know of it. */
export async function startWorld(delayMs: () => number): Promise<World> {
  const effects: Effect[] = [];
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (body === undefined) return;
    const isEffect = request.url === "/effects";
    if (isEffect) effects.push(body as Effect);
    await sleep(delayMs());
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(isEffect ? {} : completionOf(body as ChatRequest)));
  });
  // A connection that the server closed as it was used again would fail a call by itself.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, effects, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

/** The model keeps nothing. It calls each of its tools once, with the task in its instruction, and then answers. */
function completionOf({ messages, tools }: ChatRequest): object {
  const called = messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.function.name));
  const tool = tools.find((offered) => !called.includes(offered.function.name))?.function;
  if (!tool)
    return { choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: "Done." } }] };
  const task = /(\w+) is (to be|your role)/.exec(messages[0]?.content ?? "")?.[1];
  const args = Object.fromEntries(Object.keys(tool.parameters.properties).map((name) => [name, task]));
  const call = {
    id: `call_${called.length}`,
    type: "function",
    function: { name: tool.name, arguments: JSON.stringify(args) },
  };
  return { choices: [{ index: 0, finish_reason: "tool_calls", message: { role: "assistant", tool_calls: [call] } }] };
}
