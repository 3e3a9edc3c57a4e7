import type { Approval } from "../../turn/plan-turn.js";
import type { RequestedRun } from "../admission.js";
import { type Conversation, conversationOf, runnerOf } from "../conversation/conversation.js";
import { checkTurnSize, readTurnBody, type SentFile, sentMessage } from "../conversation/sent-turn.js";
import type { Exchange } from "../exchange.js";
import { HttpError } from "../failure.js";
import type { Fields } from "../fields.js";

export interface ChatRequest {
  readonly conversation: Conversation;
  readonly run: RequestedRun;
}

/**
 * Only the last message is read. A user's starts a turn, and replaces an earlier one of the same id, which is how a
 * client regenerates and edits. The assistant's brings answers to a pause.
 */
export async function chatRequest(exchange: Exchange): Promise<ChatRequest> {
  const runner = runnerOf(exchange);
  const body = await readTurnBody(exchange, () => true);
  const conversation = conversationOf(exchange, runner, body.name("id"));
  const last = lastMessageOf(body);
  const role = last.name("role");
  if (role !== "user" && role !== "assistant") last.refuse("role", 'must be "user" or "assistant"');
  const parts = last.objects("parts");
  const state = body.data("state");
  const message = role === "user" ? await sentMessage(conversation, parts.flatMap(partFrom), last, "parts") : undefined;
  checkTurnSize(exchange, message, state);
  const input = message ? { message, messageId: last.name("id") } : { approvals: approvalsIn(parts) };
  const { userId, sessionId } = conversation.key;
  return { conversation, run: { ...input, userId, sessionId, state, mustExist: false } };
}

/** The SDK's guide to stored chats sends the last message alone, as `message`. */
function lastMessageOf(body: Fields): Fields {
  return body.object("message") ?? body.lastObject("messages") ?? body.refuse("messages", "is missing or empty");
}

function partFrom(part: Fields): (string | SentFile)[] {
  const type = part.name("type");
  if (type === "text") return [part.string("text") ?? part.refuse("text")];
  // These are the page's own, and the SDK shows none of them to a model.
  if (type.startsWith("data-")) return [];
  if (type !== "file") part.refuse("type", 'must be "text" or "file" in a user\'s message');
  const [url, mediaType, filename] = [part.name("url"), part.string("mediaType"), part.string("filename")];
  return [{ fields: part, field: "url", url, mediaType, filename }];
}

function approvalsIn(parts: readonly Fields[]): Approval[] {
  const approvals = parts
    .filter((part) => part.string("state") === "approval-responded")
    .map((part) => {
      const approval = part.object("approval") ?? part.refuse("approval");
      return { id: approval.name("id"), approved: approval.boolean("approved") ?? approval.refuse("approved") };
    });
  if (approvals.length > 0) return approvals;
  throw new HttpError(400, "the last message is the assistant's, and answers no request for approval");
}
