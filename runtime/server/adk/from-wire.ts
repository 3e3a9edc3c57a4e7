import type { FunctionResponse, Part } from "../../core/content.js";
import type { Approval, TurnRequest } from "../../turn/plan-turn.js";
import { compact, isRecord, parseJson } from "../../values/json.js";
import { HttpError } from "../failure.js";
import type { Fields } from "../fields.js";
import type { Upload } from "../upload.js";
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

/** Python clients send the URL-safe alphabet, which providers refuse. */
export function base64From(blob: Fields): string {
  const data = blob.string("data") ?? blob.refuse("data");
  const digits = data.replace(/==?$/, "");
  if (/[^\w+/-]/.test(digits)) blob.refuse("data", "must be base64");
  const isStandard = data.length % 4 === 0 && !data.includes("-") && !data.includes("_");
  return isStandard ? data : Buffer.from(data, "base64").toString("base64");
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
  // Providers refuse blank text, and a stored part would be sent again in every later turn.
  const said = parts.filter(({ text }) => text?.trim() !== "");
  if (said.length === 0) body.refuse("newMessage", "is empty");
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
