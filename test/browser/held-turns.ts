import type { ServerResponse } from "node:http";
import { vi } from "vitest";
import { listening } from "../support/loopback.js";
import { chunk } from "../support/openai.js";
import { openDev, SPEC } from "./playground.js";

/** `work` and `refund` note each call in calls.txt, and end once there is a file named go. */
export function heldFiles(baseUrl = "http://127.0.0.1/unused") {
  return {
    [SPEC]: `version: 1
models:
  local: { provider: openai, name: m, base_url: "${baseUrl}" }
functions:
  work: { description: Work., returns: string }
  refund: { description: Refund., params: { amount: number }, returns: string, approval: always }
agents:
  desk:
    model: local
    instruction: Help.
    tools: [work, refund]
`,
    "spec/desk.handlers.ts": `import { appendFileSync, existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
async function held(name, { signal }) {
  appendFileSync("calls.txt", name + "\\n");
  while (!existsSync("go")) await setTimeout(20, undefined, { signal });
  return "finished";
}
export default { work: (_, ctx) => held("work", ctx), refund: ({ amount }, ctx) => held("refund " + amount, ctx) };`,
  };
}

/** Opens the playground on a model whose replies the test streams, piece by piece. */
export async function openStreaming(store = "memory") {
  const responses: ServerResponse[] = [];
  const { url, requests } = await listening((response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    responses.push(response);
  });
  /** The reply to the model's request of this index, once that has come. */
  const reply = async (index: number) => {
    const response = await vi.waitUntil(() => responses[index], { timeout: 20_000 });
    const frame = (data: object) => `data: ${JSON.stringify(data)}\n\n`;
    return {
      write: (content: string) => response.write(frame(chunk({ content }))),
      end: (content: string) => response.end(`${frame(chunk({ content }, "stop"))}data: [DONE]\n\n`),
    };
  };
  return { ...(await openDev(heldFiles(url), ["--store", store])), reply, requests };
}
