import type { Content, Part } from "../core/content.js";
import { AdkError, type ErrorKind } from "../core/error.js";
import type { JsonSchema } from "../core/json-schema.js";
import { isRecord } from "../values/json.js";
import { validate } from "../values/schema/validate.js";

const STRING: JsonSchema = { type: "string" };

function fields(required: Record<string, JsonSchema>, optional: Record<string, JsonSchema> = {}): JsonSchema {
  return { type: "object", properties: { ...required, ...optional }, required: Object.keys(required) };
}

/** A part that a user's code or a client may supply. Only a model makes calls. */
const PART: JsonSchema = {
  type: "object",
  properties: {
    text: STRING,
    inlineData: fields({ mimeType: STRING, data: STRING }, { displayName: STRING }),
    fileData: fields({ mimeType: STRING, fileUri: STRING }, { displayName: STRING, note: STRING }),
    functionResponse: fields({ id: STRING, name: STRING, response: { type: "object" } }),
  },
  additionalProperties: false,
  minProperties: 1,
  maxProperties: 1,
};

/** A copy of a part that came from outside the runtime. */
export function checkPart(part: unknown, kind: ErrorKind): Part {
  const checked = validate(PART, part);
  if (!checked.ok) throw new AdkError(kind, `invalid part: ${checked.problem}`);
  return checked.value as Part;
}

/** A copy of a message that came from outside the runtime. */
function checkParts(message: unknown, kind: ErrorKind): Part[] {
  if (!isRecord(message) || !Array.isArray(message.parts) || message.parts.length === 0) {
    throw new AdkError(kind, 'a message needs at least one part, as in { role: "user", parts: [{ text: "Hello" }] }');
  }
  return message.parts.map((part) => checkPart(part, kind));
}

/** What a hook or a custom agent says. */
export function checkReply(message: Content): Content {
  const parts = checkParts(message, "agent");
  if (parts.some((part) => part.functionResponse)) throw new AdkError("agent", "a reply cannot hold a tool's result");
  return { role: "model", parts };
}

/** A message that opens a turn or a conversation. */
export function checkMessage(message: string | Content): Content {
  if (typeof message !== "string") return { role: "user", parts: checkParts(message, "config") };
  // Providers refuse an empty message, and a stored one would be sent again in every later turn.
  if (message.trim() === "") throw new AdkError("config", "the message is empty");
  return { role: "user", parts: [{ text: message }] };
}
