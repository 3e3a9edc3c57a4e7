import { deepEqual, equal } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Client } from "../../test/support/server-process.js";
import { add, answerPieces, operandsOf, PATH } from "./job.js";

/** Sends what `useChat` sends, which is the whole chat so far, and checks each reply's call, result and text. */
export async function holdChat(server: Client, turns: number, namesThread = false): Promise<void> {
  const id = randomUUID();
  const messages: object[] = [];
  for (let turn = 0; turn < turns; turn++) {
    messages.push({ id: randomUUID(), role: "user", parts: [{ type: "text", text: String(turn) }] });
    const sent = namesThread
      ? { messages: messages.slice(-1), memory: { thread: id, resource: "local" } }
      : { messages };
    const { status, body } = await server.send("POST", PATH, { id, trigger: "submit-message", ...sent });
    equal(status, 200, body);
    const chunks = body
      .split("\n\n")
      .flatMap((frame) => (frame.startsWith("data: {") ? JSON.parse(frame.slice(6)) : []));
    const { toolCallId, input } = chunks.find(({ type }) => type === "tool-input-available") ?? {};
    const { output } = chunks.find(({ type }) => type === "tool-output-available") ?? {};
    const pieces = chunks.filter(({ type }) => type === "text-delta").map(({ delta }) => delta);
    const operands = operandsOf(String(turn));
    deepEqual([input, output, pieces], [operands, add(operands), answerPieces(add(operands).sum)], body);
    const call = { type: "tool-add", toolCallId, state: "output-available", input, output };
    const parts = [{ type: "step-start" }, call, { type: "step-start" }, { type: "text", text: pieces.join("") }];
    messages.push({ id: randomUUID(), role: "assistant", parts });
  }
}
