import type { Content } from "../../../core/content.js";
import type { Event } from "../../../core/event.js";
import type { JsonObject } from "../../../core/json.js";
import type { Approval } from "../../../turn/plan-turn.js";
import { isRecord } from "../../../values/json.js";
import type { RequestedRun } from "../../admission/admission.js";
import type { Exchange } from "../../exchange.js";
import type { Fields } from "../../request/fields.js";
import { type Conversation, conversationOf, runnerOf, storedEvents, turnsIn } from "../conversation/conversation.js";
import { ifStanding, stateSentBefore } from "../conversation/replacing.js";
import { readTurnBody, requestedRun, type SentFile, sentMessage } from "../conversation/sent-turn.js";
import { type PageMessage, SHOWN } from "../conversation/skim.js";
import { ClientState, isClientKey } from "./client-state.js";
import { type Answer, answerFrom, freshAnswers, hasRun, ResumeError } from "./resume.js";

/** What a client has sent. Of its messages, only the last is read. */
export interface RunInput {
  readonly conversation: Conversation;
  readonly runId: string;
  readonly answers: readonly Answer[];
  readonly said: { readonly id: string; readonly message: Content; readonly metadata?: JsonObject } | undefined;
  readonly state: JsonObject;
  pageMessages(): PageMessage[];
}

export interface PlannedRun {
  readonly request: RequestedRun;
  /** The answers that the run settles in a turn which stays on the client's page, and that turn's events. */
  readonly resumed?: { readonly approvals: readonly Approval[]; readonly events: readonly Event[] } | undefined;
}

const FILE_TYPES: readonly string[] = ["image", "audio", "video", "document"];

export async function runInput(exchange: Exchange): Promise<RunInput> {
  const runner = runnerOf(exchange);
  const { body, pageMessages } = await readTurnBody(exchange, (key) => isClientKey(runner.agent.stateSchema, key));
  const conversation = conversationOf(exchange, runner, body.name("threadId"));
  const runId = body.name("runId");
  const answers = body.objects("resume").map(answerFrom);
  if (body.unchecked("messages") === undefined) body.refuse("messages");
  const last = body.lastObject("messages");
  const isUsers = last?.name("role") === "user";
  if (!isUsers && answers.length === 0) last?.refuse("role", 'must be "user", unless the request has a "resume"');
  const said = last && isUsers ? await saidIn(last, conversation) : undefined;
  return { conversation, runId, answers, said, state: body.data("state") ?? {}, pageMessages };
}

/**
 * The run that a request asks for, as the thread now stands. A message replaces an earlier one of the same id, which is
 * how a client regenerates and edits. Nothing means that the request brings nothing new.
 */
export async function planRun(input: RunInput): Promise<PlannedRun | undefined> {
  const { conversation, answers, pageMessages } = input;
  if (!input.said && answers.length === 0) return undefined;
  const { runner, key } = conversation;
  const events = await storedEvents(conversation);
  const approvals = freshAnswers(answers, events);
  const isHistory = input.said && answers.length > 0 && hasRun(input.said.id, input.said.message, answers, events);
  const said = isHistory ? undefined : input.said;
  if (!said && approvals.length === 0) return undefined;
  if (said && approvals.some(({ approved }) => approved))
    throw new ResumeError("a new message denies the calls that wait: send the approval first, and then the message");

  const replaces = said && ifStanding(events, said.id);
  const hasGoneBack = replaces !== undefined;
  const clientState = new ClientState(runner.agent.stateSchema, events, await runner.sessions.state(key));
  const sentBefore = said && stateSentBefore(conversation, events, said.id);
  const state = { ...sentBefore, ...clientState.changesIn(input.state, pageMessages, hasGoneBack) };
  const [metadata, shown] = [said?.metadata, clientState.sharedDigests(state)];
  const clientData = metadata || shown ? { ...(metadata && { metadata }), ...(shown && { shown }) } : undefined;
  const turn = said ? { message: said.message, messageId: said.id, replaces } : { approvals };
  const request = requestedRun(conversation, { ...turn, state, clientData });
  if (approvals.length === 0 || hasGoneBack) return { request };
  // A message denies without a reason, since it speaks for itself.
  const settled = said ? approvals.map(({ id }) => ({ id, approved: false })) : approvals;
  return { request, resumed: { approvals: settled, events: turnsIn(events, conversation).at(-1)?.events ?? [] } };
}

async function saidIn(last: Fields, conversation: Conversation): Promise<RunInput["said"]> {
  const message = await sentMessage(conversation, partsOf(last), last, "content");
  const { [SHOWN]: _, ...metadata } = last.data("metadata") ?? {};
  return { id: last.name("id"), message, ...(Object.keys(metadata).length > 0 && { metadata }) };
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
