import type { FunctionResponse, Part } from "../../../core/content.js";
import type { Approval, TurnRequest } from "../../../turn/plan-turn.js";
import { compact, isRecord, parseJson } from "../../../values/json.js";
import { HttpError } from "../../failure.js";
import type { Fields } from "../../request/fields.js";
import { checkedBase64, userMessage } from "../../request/sent-parts.js";
import type { Upload } from "../../request/upload.js";
import { CONFIRMATION, CONFIRMATION_PREFIX } from "./to-wire.js";

/** A part of a new message, or an artifact. */
export function partFrom(fields: Fields): Part {
  const blob = fields.object("inlineData");
  const file = fields.object("fileData");
  const call = fields.object("functionCall");
  const result = fields.object("functionResponse");
  const part = compact<Part>({
    text: fields.string("text"),
    inlineData: blob && { mimeType: blob.name("mimeType"), data: base64From(blob), ...displayNameFrom(blob) },
    fileData: file && { mimeType: file.name("mimeType"), fileUri: file.name("fileUri"), ...displayNameFrom(file) },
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

export function displayNameFrom(file: Fields): { displayName?: string } {
  const displayName = file.string("displayName");
  return displayName ? { displayName } : {};
}

export function base64From(blob: Fields): string {
  return checkedBase64(blob.string("data") ?? blob.refuse("data"), blob, "data");
}

/** A run's `newMessage`: what the user says, followed by a form's files, or their answers to a pause. */
export function inputFrom(body: Fields, upload: Upload): Pick<TurnRequest, "message" | "approvals"> {
  const message = body.object("newMessage");
  if (!message && upload.files.length === 0) body.refuse("newMessage");
  const written = message?.objects("parts").map(partFrom) ?? [];
  upload.checkRest(written);
  const parts = [...written, ...upload.files];
  const approvals = parts.flatMap(({ functionResponse: answer }) =>
    answer?.name === CONFIRMATION ? [approvalFrom(answer)] : [],
  );
  if (approvals.length > 0) {
    if (approvals.length < parts.length)
      body.refuse("newMessage", `cannot mix answers to ${CONFIRMATION} with other parts`);
    return { approvals };
  }
  return { message: userMessage(parts, body, "newMessage") };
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
