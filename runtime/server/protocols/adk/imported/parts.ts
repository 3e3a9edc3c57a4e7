import type { Part } from "../../../../core/content.js";
import type { Fields } from "../../../request/fields.js";
import { base64From, displayNameFrom } from "../from-wire.js";
import { CONFIRMATION } from "../to-wire.js";

/** ADK speaks to its client through these calls, and keeps them from the model. */
const CLIENT_CALLS: ReadonlySet<string | undefined> = new Set([CONFIRMATION, "adk_request_credential"]);

/**
 * All that a model should see of one part that ADK exported, with one thing in each part.
 * What only Gemini has a part for is told as text. A call or a result keeps the id that it came with, or has an empty one.
 */
export function importedParts(fields: Fields): Part[] {
  const text = fields.string("text");
  const said: Part[] = text?.trim() ? [fields.boolean("thought") ? { text, thought: true } : { text }] : [];
  const told = toldAsText(fields).flatMap((one) => (one?.trim() ? { text: one } : []));
  return [...said, ...told, ...mediaFrom(fields), ...callFrom(fields), ...resultFrom(fields)];
}

function toldAsText(fields: Fields): (string | undefined)[] {
  const code = fields.object("executableCode");
  const ran = fields.object("codeExecutionResult");
  const call = fields.data("toolCall");
  const result = fields.data("toolResponse");
  const language = code?.string("language")?.replace("LANGUAGE_UNSPECIFIED", "").toLowerCase();
  const outcome = ran?.string("outcome");
  return [
    code && fenced(code.string("code"), language),
    ran && `Result of the code${outcome ? ` (${outcome})` : ""}:\n${fenced(ran.string("output"))}`,
    call && `Called a tool of the provider: ${JSON.stringify(call)}`,
    result && `Result of the provider's tool: ${JSON.stringify(result)}`,
    fields.object("audioTranscription")?.string("text"),
  ];
}

function fenced(text = "", language = ""): string {
  let fence = "```";
  for (const [run] of text.matchAll(/`{3,}/g)) if (run.length >= fence.length) fence = `${run}\``;
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

function mediaFrom(fields: Fields): Part[] {
  const parts: Part[] = [];
  const blob = fields.object("inlineData");
  if (blob?.string("data")) {
    const mimeType = blob.string("mimeType") || "application/octet-stream";
    parts.push({ inlineData: { mimeType, data: base64From(blob), ...displayNameFrom(blob) } });
  }
  const file = fields.object("fileData");
  const fileUri = file?.string("fileUri");
  const mimeType = file?.string("mimeType");
  if (file && fileUri)
    parts.push(
      mimeType ? { fileData: { mimeType, fileUri, ...displayNameFrom(file) } } : { text: `The file at ${fileUri}` },
    );
  return parts;
}

function callFrom(fields: Fields): Part[] {
  const call = fields.object("functionCall");
  if (!call || CLIENT_CALLS.has(call.string("name"))) return [];
  return [{ functionCall: { id: call.string("id") ?? "", name: call.name("name"), args: call.data("args") ?? {} } }];
}

function resultFrom(fields: Fields): Part[] {
  const result = fields.object("functionResponse");
  if (!result || CLIENT_CALLS.has(result.string("name"))) return [];
  const [id = "", name = ""] = [result.string("id"), result.string("name")];
  const attachments = result.objects("parts").flatMap(mediaFrom);
  return [{ functionResponse: { id, name, response: result.data("response") ?? {} } }, ...attachments];
}
