import type { PendingCall } from "../../../core/event.js";
import type { JsonObject } from "../../../core/json.js";
import type { Update } from "../conversation/narrator.js";

const APPROVAL = { type: "object", properties: { approved: { type: "boolean" } }, required: ["approved"] };

export function framesOf(update: Update): object[] {
  switch (update.kind) {
    case "begin": {
      const { id: messageId, isThought, agent: name } = update.passage;
      if (!isThought) return [{ type: "TEXT_MESSAGE_START", messageId, role: "assistant", name }];
      return [
        { type: "REASONING_START", messageId },
        { type: "REASONING_MESSAGE_START", messageId, role: "reasoning" },
      ];
    }
    case "words": {
      const { id: messageId, isThought } = update.passage;
      return [
        { type: isThought ? "REASONING_MESSAGE_CONTENT" : "TEXT_MESSAGE_CONTENT", messageId, delta: update.text },
      ];
    }
    case "end": {
      const { id: messageId, isThought } = update.passage;
      const types = isThought ? ["REASONING_MESSAGE_END", "REASONING_END"] : ["TEXT_MESSAGE_END"];
      return types.map((type) => ({ type, messageId }));
    }
    case "call": {
      const { id: toolCallId, name: toolCallName, args } = update.call;
      return [
        { type: "TOOL_CALL_START", toolCallId, toolCallName, parentMessageId: update.eventId },
        { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(args) },
        { type: "TOOL_CALL_END", toolCallId },
      ];
    }
    case "result": {
      const { id: messageId, ...result } = resultMessage(update);
      return [{ type: "TOOL_CALL_RESULT", messageId, ...result }];
    }
    case "file":
    case "source": {
      const { id: messageId, activityType, content } = activityMessage(update);
      return [{ type: "ACTIVITY_SNAPSHOT", messageId, activityType, content }];
    }
    default:
      // A pause and an output are told as the run finishes.
      return [];
  }
}

export function resultIdOf(callId: string): string {
  return `${callId}-result`;
}

export function resultMessage({
  id,
  response,
}: Extract<Update, { kind: "result" }>): { id: string; role: "tool" } & JsonObject {
  return { id: resultIdOf(id), role: "tool", toolCallId: id, content: JSON.stringify(response) };
}

/** An assistant's message holds only text, so a file or a source is an activity, which a client does not send back. */
export function activityMessage(update: Extract<Update, { kind: "file" | "source" }>): Activity {
  const content = update.kind === "file" ? update.file : update.source;
  return { id: update.id, role: "activity", activityType: update.kind, content };
}

interface Activity {
  readonly id: string;
  readonly role: "activity";
  readonly activityType: string;
  readonly content: object;
}

export function outcomeOf(pending: readonly PendingCall[]): object {
  const interrupts = pending.map(({ id, agent, name, args }) => ({
    id,
    reason: "tool_call",
    toolCallId: id,
    message: `${agent} waits for approval to call ${name}.`,
    responseSchema: APPROVAL,
    metadata: { agent, name, args },
  }));
  return interrupts.length > 0 ? { type: "interrupt", interrupts } : { type: "success" };
}

/** A JSON Patch that sets each key. */
export function patchOf(delta: JsonObject): object[] {
  const pointer = (key: string): string => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
  return Object.entries(delta).map(([key, value]) => ({ op: "add", path: pointer(key), value }));
}
