import { randomUUID } from "node:crypto";
import type { Agent } from "../../../../core/agent.js";
import type { Content, Part } from "../../../../core/content.js";
import { refusing } from "../../../../core/error.js";
import { type CallFailure, type Event, type EventActions, USER } from "../../../../core/event.js";
import type { JsonObject } from "../../../../core/json.js";
import type { WebSource } from "../../../../core/llm.js";
import type { StateSchema } from "../../../../core/state.js";
import { emptyActions } from "../../../../session/new-event.js";
import { LiveState } from "../../../../session/state/live-state.js";
import { StateView } from "../../../../session/state/state-view.js";
import { compact, getOwn } from "../../../../values/json.js";
import type { Fields } from "../../../request/fields.js";
import { withPairedCalls } from "./calls.js";
import { importedParts } from "./parts.js";
import { standingImports } from "./rewinds.js";

type RunFailure = NonNullable<Event["errorCode"]>;

const RUN_FAILURES: readonly RunFailure[] = [
  "agent",
  "tool",
  "model",
  "session",
  "artifact",
  "config",
  "io",
  "json",
  "cancelled",
];
const CALL_FAILURES: readonly CallFailure[] = ["threw", "not_run", "unfinished", "lost"];

/** A time past this is in milliseconds, as ADK's JavaScript server gives it. In seconds it is the year 5138. */
const LATEST_SECONDS = 1e11;

/** The events that a session starts with. They bring history and state, and never a pause or an approval. */
export function importedEvents(supplied: readonly Fields[], root: Agent): Event[] {
  // A complete event follows the pieces of a streamed reply.
  const complete = standingImports(supplied).filter((fields) => !fields.boolean("partial"));
  return withPairedCalls(complete.map((fields) => eventFrom(fields, root)));
}

/** ADK keeps records of its own in the state, under keys such as `_code_execution_context`, which no spec declares. */
export function withoutAdkKeys(state: JsonObject, schema: StateSchema | undefined): JsonObject {
  return Object.fromEntries(Object.entries(state).filter(([key]) => !schema || key[0] !== "_" || getOwn(schema, key)));
}

function eventFrom(fields: Fields, root: Agent): Event {
  const role = fields.object("content")?.string("role");
  const author = fields.string("author") || (role === "model" ? root.name : USER);
  const time = fields.number("timestamp") ?? Date.now();
  const code = fields.string("errorCode");
  const errorMessage = fields.string("errorMessage") || code || undefined;
  return compact<Event>({
    id: fields.string("id") || randomUUID(),
    invocationId: fields.string("invocationId") || randomUUID(),
    author,
    timestamp: time > LATEST_SECONDS ? time / 1000 : time,
    content: contentFrom(fields, author === USER || role === "user" ? "user" : "model"),
    messageId: fields.object("customMetadata")?.string("messageId"),
    turnComplete: fields.boolean("turnComplete"),
    branch: fields.string("branch") || undefined,
    isolationScope: fields.string("isolationScope") || undefined,
    modelVersion: fields.string("modelVersion"),
    sources: sourcesFrom(fields),
    interrupted: fields.boolean("interrupted"),
    // ADK's own codes, such as `SAFETY`, are a model's reasons for stopping.
    errorCode: errorMessage === undefined ? undefined : (RUN_FAILURES.find((known) => known === code) ?? "model"),
    errorMessage,
    actions: actionsFrom(fields, root.stateSchema),
  });
}

function sourcesFrom(event: Fields): WebSource[] | undefined {
  const sources = (event.object("groundingMetadata")?.objects("groundingChunks") ?? []).flatMap((chunk) => {
    const web = chunk.object("web");
    const url = web?.string("uri");
    return url ? [compact<WebSource>({ url, title: web?.string("title") })] : [];
  });
  return sources.length > 0 ? sources : undefined;
}

function contentFrom(event: Fields, role: Content["role"]): Content | undefined {
  const given = event.object("content")?.objects("parts") ?? [];
  // What was spoken in a live session is a transcription, which has a part's `text`.
  const spoken = ["inputTranscription", "outputTranscription"].flatMap((name) => event.object(name) ?? []);
  // While a call waits for confirmation, ADK gives it a result that says so.
  const waiting = event.object("actions")?.data("requestedToolConfirmations");
  const notes = event.object("customMetadata")?.data("fileNotes");
  const parts = (given.length > 0 ? given : spoken)
    .flatMap(importedParts)
    .map((part) => withNote(part, notes))
    .filter(({ functionResponse: result }) => !(result && getOwn(waiting, result.id)));
  return parts.length > 0 ? { role, parts } : undefined;
}

/** Gives a link to an artifact the note that a model is told in its place. */
function withNote(part: Part, notes: JsonObject | undefined): Part {
  const { fileData } = part;
  const note = fileData && getOwn(notes, fileData.fileUri);
  return fileData && typeof note === "string" ? { fileData: { ...fileData, note } } : part;
}

function actionsFrom(event: Fields, schema: StateSchema | undefined): EventActions {
  const given = event.object("actions");
  const failed = Object.entries(event.object("customMetadata")?.data("failedCalls") ?? {}).flatMap(([id, failure]) =>
    CALL_FAILURES.filter((known) => known === failure).map((known) => [id, known] as const),
  );
  const actions = compact<EventActions>({
    ...emptyActions(),
    transferToAgent: given?.string("transferToAgent"),
    escalate: given?.boolean("escalate"),
    skipSummarization: given?.boolean("skipSummarization"),
    failedCalls: failed.length > 0 ? Object.fromEntries(failed) : undefined,
  });
  const delta = withoutAdkKeys(given?.data("stateDelta") ?? {}, schema);
  refusing(() => StateView.setting(new LiveState(schema, new Map(), {}), delta)).flushInto(actions);
  return actions;
}
