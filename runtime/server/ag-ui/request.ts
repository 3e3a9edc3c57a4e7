import type { Json, JsonObject } from "../../core/json.js";
import type { Approval } from "../../turn/plan-turn.js";
import { getOwn, isRecord, jsonEquals } from "../../values/json.js";
import type { RequestedRun } from "../admission.js";
import { type Conversation, conversationOf, runnerOf } from "../conversation/conversation.js";
import { checkTurnSize, readTurnBody, type SentFile, sentMessage } from "../conversation/sent-turn.js";
import type { Exchange } from "../exchange.js";
import type { Fields } from "../fields.js";

export interface RunInput {
  readonly conversation: Conversation;
  readonly runId: string;
  /** Absent when the request brings no message and no answer, and so only asks how the thread stands. */
  readonly run: RequestedRun | undefined;
}

const FILE_TYPES: readonly string[] = ["image", "audio", "video", "document"];

/** Only the last message is read. It replaces an earlier one of the same id, which is how a client regenerates and edits. */
export async function runInput(exchange: Exchange): Promise<RunInput> {
  const runner = runnerOf(exchange);
  const isClientKey = (key: string): boolean => getOwn(runner.agent.stateSchema, key)?.client === true;
  const body = await readTurnBody(exchange, isClientKey);
  const conversation = conversationOf(exchange, runner, body.name("threadId"));
  const runId = body.name("runId");
  const approvals = body.objects("resume").map(approvalFrom);
  if (body.unchecked("messages") === undefined) body.refuse("messages");
  const last = approvals.length > 0 ? undefined : body.lastObject("messages");
  if (!last && approvals.length === 0) return { conversation, runId, run: undefined };
  if (last && last.name("role") !== "user") last.refuse("role", 'must be "user", unless the request has a "resume"');
  const message = last && (await sentMessage(conversation, partsOf(last), last, "content"));
  const sent = Object.entries(body.data("state") ?? {}).filter(([key]) => isClientKey(key));
  const state = await changesAmong(sent, conversation);
  checkTurnSize(exchange, message, state);
  const input = last ? { message, messageId: last.name("id") } : { approvals };
  const { userId, sessionId } = conversation.key;
  return { conversation, runId, run: { ...input, userId, sessionId, state, mustExist: false } };
}

/** A client sends back all of the state that it was shown. Writing that again would undo a rewind of it. */
async function changesAmong(sent: [string, Json][], { runner, key }: Conversation): Promise<JsonObject> {
  const stored = sent.length > 0 ? await runner.sessions.state(key) : {};
  return Object.fromEntries(sent.filter(([name, value]) => !jsonEquals(value, getOwn(stored, name))));
}

function approvalFrom(entry: Fields): Approval {
  const id = entry.name("interruptId");
  const status = entry.name("status");
  if (status === "cancelled") return { id, approved: false };
  if (status !== "resolved") entry.refuse("status", 'must be "resolved" or "cancelled"');
  const payload = entry.object("payload") ?? entry.refuse("payload");
  if (payload.unchecked("editedArgs") !== undefined)
    payload.refuse("editedArgs", "is not supported: a call runs with the arguments that were shown");
  return { id, approved: payload.boolean("approved") ?? payload.refuse("approved") };
}

function partsOf(message: Fields): (string | SentFile)[] {
  const content = message.unchecked("content");
  return typeof content === "string" ? [content] : message.objects("content").map(partFrom);
}

function partFrom(part: Fields): string | SentFile {
  const type = part.name("type");
  if (type === "text") return part.string("text") ?? part.refuse("text");
  if (!FILE_TYPES.includes(type)) part.refuse("type", `must be one of text, ${FILE_TYPES.join(", ")}`);
  const source = part.object("source") ?? part.refuse("source");
  const [kind, value] = [source.name("type"), source.string("value") ?? source.refuse("value")];
  if (kind !== "data" && kind !== "url") source.refuse("type", 'must be "data" or "url"');
  const metadata = part.unchecked("metadata");
  const filename = isRecord(metadata) && typeof metadata.filename === "string" ? metadata.filename : undefined;
  const url = kind === "data" ? `data:;base64,${value}` : value;
  return { fields: source, field: "value", url, mediaType: source.string("mimeType"), filename };
}
