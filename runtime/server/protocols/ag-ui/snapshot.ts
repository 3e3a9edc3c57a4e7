import type { Event, PendingCall } from "../../../core/event.js";
import type { JsonObject } from "../../../core/json.js";
import { isRecord } from "../../../values/json.js";
import type { Conversation } from "../conversation/conversation.js";
import { Narrator, type Update } from "../conversation/narrator.js";
import { pastOf } from "../conversation/past.js";
import { ShownFiles } from "../conversation/shown-files.js";
import { SHOWN } from "../conversation/skim.js";
import { ClientState } from "./client-state.js";
import { activityMessage, resultMessage } from "./frames.js";

interface Message {
  readonly id: string;
  readonly role: string;
  readonly name?: string;
  content?: string | object;
  toolCalls?: object[];
  metadata?: object;
}

export interface Snapshot {
  readonly state: JsonObject;
  readonly messages: readonly object[];
  /** The calls that wait. */
  readonly pending: readonly PendingCall[];
}

/** A thread as its client would have it. */
export async function snapshotOf(conversation: Conversation): Promise<Snapshot> {
  const { runner, key } = conversation;
  const { stored, turns, isAtRest } = await pastOf(conversation);
  const thread = new Thread();
  for (const { id, message, events } of turns) {
    if (message) {
      const content = await contentOf(conversation, message);
      const metadata = message.actions.clientData?.metadata;
      thread.put({ id, role: "user", content, ...(isRecord(metadata) && { metadata }) });
    }
    const narrator = new Narrator(conversation);
    for (const event of events) for (const update of await narrator.tell(event)) thread.add(update);
  }
  const state = await runner.sessions.state(key);
  const messages = [...thread.messages.values()];
  // A client sends back no activity, and a message of reasoning is not known by its event's id.
  const returned = messages.filter(({ role }) => role !== "activity" && role !== "reasoning");
  const settledIds = isAtRest ? returned.map(({ id }) => id) : [];
  const note = new ClientState(runner.agent.stateSchema, stored, state).shownNoteFor(settledIds);
  const last = returned.at(-1);
  if (last && note !== undefined) last.metadata = { ...last.metadata, [SHOWN]: note };
  return { state, messages, pending: [...thread.pending.values()] };
}

async function contentOf(conversation: Conversation, message: Event): Promise<string | object[]> {
  const parts = message.content?.parts ?? [];
  const [first, another] = parts;
  if (first?.text !== undefined && !another) return first.text;
  const files = new ShownFiles(conversation);
  const content: object[] = [];
  for (const part of parts) {
    const file = await files.ofPart(part, message);
    if (part.text !== undefined) content.push({ type: "text", text: part.text });
    if (!file) continue;
    const { mediaType: mimeType, url: value, filename } = file;
    const type = /^(image|audio|video)\//.exec(mimeType)?.[1] ?? "document";
    content.push({ type, source: { type: "url", value, mimeType }, metadata: { filename } });
  }
  return content;
}

class Thread {
  readonly messages = new Map<string, Message>();
  readonly pending = new Map<string, PendingCall>();
  readonly #functions = new Map<string, { name: string; arguments: string }>();

  put(message: Message): Message {
    this.messages.set(message.id, message);
    return message;
  }

  add(update: Update): void {
    if (update.kind === "words") {
      const { id, isThought, agent: name } = update.passage;
      this.put(isThought ? { id, role: "reasoning" } : { id, role: "assistant", name }).content = update.text;
    } else if (update.kind === "call") this.#addCall(update);
    else if (update.kind === "result") this.put(resultMessage(update));
    else if (update.kind === "file" || update.kind === "source") this.put(activityMessage(update));
    else if (update.kind === "question") this.pending.set(update.call.id, update.call);
    else if (update.kind === "answer") this.pending.delete(update.id);
  }

  #addCall({ call: { id, name, args }, eventId }: Extract<Update, { kind: "call" }>): void {
    const called = { name, arguments: JSON.stringify(args) };
    const told = this.#functions.get(id);
    if (told) return void Object.assign(told, called);
    this.#functions.set(id, called);
    const reply = this.messages.get(eventId) ?? this.put({ id: eventId, role: "assistant" });
    reply.toolCalls ??= [];
    reply.toolCalls.push({ id, type: "function", function: called });
  }
}
