import type { Json } from "../../../core/json.js";
import type { Approval } from "../../../turn/plan-turn.js";
import type { RequestedRun } from "../../admission/admission.js";
import type { Exchange } from "../../exchange.js";
import { HttpError } from "../../failure.js";
import type { Fields } from "../../request/fields.js";
import { type Conversation, conversationOf, runnerOf, storedEvents } from "../conversation/conversation.js";
import { firstDropped, ifStanding, stateSentBefore } from "../conversation/replacing.js";
import {
  readTurnBody,
  requestedRun,
  type SentFile,
  type SentTurn,
  sentMessage,
  type TurnBody,
} from "../conversation/sent-turn.js";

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
  const sent = await readTurnBody(exchange, () => true);
  const conversation = conversationOf(exchange, runner, sent.body.name("id"));
  const last = lastMessageOf(sent.body);
  const role = last.name("role");
  if (role !== "user" && role !== "assistant") last.refuse("role", 'must be "user" or "assistant"');
  const turn =
    role === "user"
      ? await messageTurn(conversation, sent, last)
      : { approvals: approvalsIn(last.objects("parts")), state: sent.body.data("state") };
  return { conversation, run: requestedRun(conversation, { ...turn, background: sent.body.boolean("background") }) };
}

async function messageTurn(
  conversation: Conversation,
  { body, pageMessages }: TurnBody,
  last: Fields,
): Promise<SentTurn> {
  const message = await sentMessage(conversation, last.objects("parts").flatMap(partFrom), last, "parts");
  const [messageId, state] = [last.name("id"), body.data("state")];
  const metadata = last.unchecked("metadata") as Json | undefined;
  const turn = { message, messageId, state, clientData: metadata === undefined ? undefined : { metadata } };
  // The client names a message only when it goes back to one, and drops those that follow.
  const goesBack = body.string("messageId") !== undefined;
  if (!goesBack && body.string("trigger") === "submit-message") return turn;
  const events = await storedEvents(conversation);
  const pageIds = pageMessages().flatMap(({ id }) => id ?? []);
  const replaces = goesBack ? firstDropped(events, messageId, pageIds) : ifStanding(events, messageId);
  return { ...turn, replaces, state: { ...stateSentBefore(conversation, events, messageId), ...state } };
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
      const approved = approval.boolean("approved") ?? approval.refuse("approved");
      return { id: approval.name("id"), approved, reason: approval.string("reason") };
    });
  if (approvals.length > 0) return approvals;
  throw new HttpError(400, "the last message is the assistant's, and answers no request for approval");
}
