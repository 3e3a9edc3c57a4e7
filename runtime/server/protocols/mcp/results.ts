import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/server";
import type { Answer } from "../../../core/context.js";
import type { JsonSchema } from "../../../core/json-schema.js";
import { parseJson } from "../../../values/json.js";
import { unfenced } from "../../../values/model-json.js";
import { validate } from "../../../values/schema/validate.js";
import { outputAsJson } from "../../../values/standard/json-form.js";

const SESSION_KEY = "adk-gen/session_id";

/** The result of a run that finished. */
export function answerResult(answer: Answer<unknown>, schema: JsonSchema | undefined): CallToolResult {
  const [text, output] = [answer.text, outputAsJson(answer.output)];
  const texts = output === undefined ? [text] : [isJson(text) ? "" : text, JSON.stringify(output)];
  const content = texts.filter((one) => one !== "").map(textBlock);
  const value = output === undefined && schema ? text : output;
  // A hook or a tool can end a run early, and a client throws away a success that breaks the schema.
  if (schema && !validate(schema, value).ok) {
    return { isError: true, content: [textBlock("The agent ended without the output that it declares."), ...content] };
  }
  return value === undefined ? { content } : { content, structuredContent: value };
}

/** The id is in the text for a model and in `_meta` for a program, since the structured content is the agent's alone. */
export function withSession(result: CallToolResult, sessionId: string): CallToolResult {
  const note = `To go on with this conversation, pass session_id ${JSON.stringify(sessionId)}.`;
  return { ...withNote(result, note), _meta: { [SESSION_KEY]: sessionId } };
}

export function withNote(result: CallToolResult, note: string | undefined): CallToolResult {
  return note === undefined ? result : { ...result, content: [...result.content, textBlock(note)] };
}

export function textBlock(text: string): ContentBlock {
  return { type: "text", text };
}

function isJson(text: string): boolean {
  return parseJson(unfenced(text)) !== undefined;
}
