import type { Event } from "../../../core/event.js";
import type { Exchange } from "../../exchange.js";
import { arrayPieces, jsonBody } from "../../response/json-pieces.js";
import { storedResponse } from "../../response/sliced-response.js";
import { type Conversation, conversationIn, type PastTurn } from "../conversation/conversation.js";
import { Narrator } from "../conversation/narrator.js";
import { pastOf } from "../conversation/past.js";
import { ShownFiles } from "../conversation/shown-files.js";
import { type Chunk, ChunkWriter, replyIdOf } from "./chunks.js";
import { oweReplay } from "./owed-replays.js";

type UiPart = Record<string, unknown>;

/** A session as the `messages` of `useChat`. */
export function history(exchange: Exchange): Promise<Response> {
  const conversation = conversationIn(exchange);
  return storedResponse(exchange, async () => {
    const messages: object[] = [];
    const { turns, isRunning } = await pastOf(conversation);
    if (isRunning) oweReplay(conversation);
    for (const turn of turns) {
      if (turn.message) messages.push(await userMessage(conversation, turn.id, turn.message));
      if (isRunning && turn === turns.at(-1)) messages.push(runningReply(turn));
      else messages.push(...(await replyOf(conversation, turn)));
    }
    return jsonBody(arrayPieces(messages, (message) => message));
  });
}

async function userMessage(conversation: Conversation, id: string, message: Event): Promise<object> {
  const files = new ShownFiles(conversation);
  const parts: UiPart[] = [];
  for (const part of message.content?.parts ?? []) {
    const file = await files.ofPart(part, message);
    if (file) parts.push({ type: "file", ...file });
    else if (part.text !== undefined) parts.push({ type: "text", text: part.text });
  }
  return { id, role: "user", parts, metadata: message.actions.clientData?.metadata };
}

/** Its stream gives all of its parts, so a client doubles none, whether it adds to this message or starts it anew. */
function runningReply({ id }: PastTurn): object {
  return { id: replyIdOf(id), role: "assistant", parts: [], metadata: { isRunning: true } };
}

/** The assistant's message, unless it has nothing to show. */
async function replyOf(conversation: Conversation, { id, events }: PastTurn): Promise<object[]> {
  const [narrator, writer] = [new Narrator(conversation), new ChunkWriter()];
  const parts = new Map<unknown, UiPart>();
  for (const event of events) {
    for (const chunk of writer.write(await narrator.tell(event))) {
      const [key, fields] = changeBy(chunk) ?? [];
      if (fields) parts.set(key, { ...parts.get(key), ...fields });
    }
  }
  const error = events.findLast(({ errorCode }) => errorCode !== undefined && errorCode !== "cancelled")?.errorMessage;
  if (parts.size === 0 && error === undefined) return [];
  return [{ id: replyIdOf(id), role: "assistant", parts: [...parts.values()], metadata: error && { error } }];
}

/** Which part a client adds or changes for this chunk, and how. Stored text comes in one piece. */
function changeBy(chunk: Chunk): [key: unknown, fields: UiPart] | undefined {
  switch (chunk.type) {
    case "start-step":
      return [chunk, { type: "step-start" }];
    case "text-delta":
      return [chunk, { type: "text", text: chunk.delta, state: "done" }];
    case "reasoning-delta":
      return [chunk, { type: "reasoning", id: chunk.id, text: chunk.delta, state: "done" }];
    case "tool-input-available": {
      const { toolCallId, toolName, input, providerExecuted } = chunk;
      return [toolCallId, { type: `tool-${toolName}`, toolCallId, state: "input-available", input, providerExecuted }];
    }
    case "tool-output-available":
      return [chunk.toolCallId, { state: "output-available", output: chunk.output }];
    case "tool-output-error":
      return [chunk.toolCallId, { state: "output-error", output: undefined, errorText: chunk.errorText }];
    case "tool-output-denied":
      return [chunk.toolCallId, { state: "output-denied" }];
    case "tool-approval-request":
      return [chunk.toolCallId, { state: "approval-requested", approval: { id: chunk.approvalId } }];
    case "tool-approval-response": {
      const { approvalId: id, approved, reason } = chunk;
      return [id, { state: "approval-responded", approval: { id, approved, reason } }];
    }
    case "file":
    case "source-url":
    case "data-output":
      return [chunk, { ...chunk }];
    default:
      return undefined;
  }
}
