import { randomUUID } from "node:crypto";
import type { Content, FunctionResponse, Part } from "../../core/content.js";
import { refusing } from "../../core/error.js";
import { type Event, type EventActions, USER } from "../../core/event.js";
import type { StateSchema } from "../../core/state.js";
import { LiveState } from "../../session/live-state.js";
import { emptyActions } from "../../session/new-event.js";
import { StateView } from "../../session/state-view.js";
import type { Approval, TurnRequest } from "../../turn/plan-turn.js";
import { compact, isRecord, parseJson } from "../../values/json.js";
import { HttpError } from "../failure.js";
import type { Fields } from "./fields.js";
import { CONFIRMATION, CONFIRMATION_PREFIX } from "./to-wire.js";

export function partFrom(fields: Fields): Part {
  const blob = fields.object("inlineData");
  const file = fields.object("fileData");
  const call = fields.object("functionCall");
  const result = fields.object("functionResponse");
  const part = compact<Part>({
    text: fields.string("text"),
    inlineData: blob && { mimeType: blob.name("mimeType"), data: base64From(blob) },
    fileData: file && { mimeType: file.name("mimeType"), fileUri: file.name("fileUri") },
    functionCall: call && { id: call.name("id"), name: call.name("name"), args: call.data("args") ?? {} },
    functionResponse: result && {
      id: result.name("id"),
      name: result.name("name"),
      response: result.data("response") ?? {},
    },
  });
  if (Object.keys(part).length !== 1) {
    fields.refuse("", "must hold exactly one of text, inlineData, fileData, functionCall and functionResponse");
  }
  return fields.boolean("thought") ? { ...part, thought: true } : part;
}

/** Python clients send the URL-safe alphabet, which providers refuse. */
function base64From(blob: Fields): string {
  const data = blob.string("data") ?? blob.refuse("data");
  if (!/^[\w+/-]*={0,2}$/.test(data)) blob.refuse("data", "must be base64");
  return Buffer.from(data, "base64").toString("base64");
}

/** A run's `newMessage`: what the user says, or their answers to a pause. */
export function inputFrom(message: Fields): Pick<TurnRequest, "message" | "approvals"> {
  const parts = message.objects("parts").map(partFrom);
  const approvals = parts.flatMap(({ functionResponse: answer }) =>
    answer?.name === CONFIRMATION ? [approvalFrom(answer)] : [],
  );
  if (approvals.length > 0) {
    if (approvals.length < parts.length) message.refuse("", `cannot mix answers to ${CONFIRMATION} with other parts`);
    return { approvals };
  }
  // Providers refuse blank text, and a stored part would be sent again in every later turn.
  const said = parts.filter(({ text }) => text?.trim() !== "");
  if (said.length === 0) message.refuse("", "is empty");
  return { message: { role: "user", parts: said } };
}

function approvalFrom({ id, response }: FunctionResponse): Approval {
  // ADK's web client wraps its answer, as JSON text.
  const answer = typeof response.response === "string" ? parseJson(response.response) : response;
  if (!isRecord(answer) || typeof answer.confirmed !== "boolean") {
    throw new HttpError(400, `the response to ${CONFIRMATION} needs "confirmed": true or false`);
  }
  if (!id.startsWith(CONFIRMATION_PREFIX)) {
    throw new HttpError(400, `${JSON.stringify(id)} is not the id of an ${CONFIRMATION} call`);
  }
  return { id: id.slice(CONFIRMATION_PREFIX.length), approved: answer.confirmed };
}

/** An event that a session starts with. It brings history and state, and never a pause or an approval. */
export function eventFrom(fields: Fields, schema: StateSchema | undefined): Event {
  const author = fields.name("author");
  const given = fields.object("actions");
  const actions = compact<EventActions>({
    ...emptyActions(),
    transferToAgent: given?.string("transferToAgent"),
    escalate: given?.boolean("escalate"),
    skipSummarization: given?.boolean("skipSummarization"),
  });
  const delta = given?.data("stateDelta") ?? {};
  refusing(() => StateView.setting(new LiveState(schema, new Map(), {}), delta)).flushInto(actions);
  if (fields.boolean("partial")) fields.refuse("partial", "cannot be true: only complete events are stored");
  return compact<Event>({
    id: fields.string("id") || randomUUID(),
    invocationId: fields.string("invocationId") || randomUUID(),
    author,
    timestamp: fields.number("timestamp") ?? Date.now() / 1000,
    content: contentFrom(fields.object("content"), author),
    turnComplete: fields.boolean("turnComplete"),
    branch: fields.string("branch"),
    isolationScope: fields.string("isolationScope"),
    actions,
  });
}

function contentFrom(fields: Fields | undefined, author: string): Content | undefined {
  const parts = (fields?.objects("parts") ?? [])
    .map(partFrom)
    .filter((part) => (part.functionCall ?? part.functionResponse)?.name !== CONFIRMATION);
  if (parts.length === 0) return undefined;
  if (author === USER) return { role: "user", parts };
  return { role: parts.some((part) => part.functionResponse) ? "tool" : "model", parts };
}
