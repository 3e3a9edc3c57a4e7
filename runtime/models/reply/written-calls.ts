import type { LlmResponse } from "../../core/llm.js";
import type { ToolDeclaration } from "../../core/tool.js";
import { isRecord } from "../../values/json.js";
import { type ModelCall, parsedArguments, parsedCall } from "./calls.js";

/** The start of a call in the forms of Hermes, Mistral and Llama, up to the tool's name. */
const OPENING =
  /^(?=<tool_call>|\[TOOL_CALLS\]|<function=)(?:<tool_call>|\[TOOL_CALLS\])?\s*(?:<function=|(?:\[\s*)?\{.*?"name":\s*")?([\w.-]+)/s;
const BOUNDARY = /<\/?tool_call>|\[TOOL_CALLS\]|<function=|<\/function>/;
const NAME_THEN_ARGUMENTS = /^([\w.-]+)(?:>|\[ARGS\])?\s*(\{.*)?$/s;

/**
 * A server that does not know its model's form for calls passes them on as text. A reply that is nothing but such calls
 * of offered tools becomes those calls, or a slip if they cannot be read.
 */
export function withWrittenCalls(response: LlmResponse, tools: readonly ToolDeclaration[]): LlmResponse {
  const parts = response.content?.parts ?? [];
  if (response.finishReason !== "STOP" || parts.some(({ functionCall }) => functionCall)) return response;
  const text = parts
    .map((part) => (part.thought ? "" : (part.text ?? "")))
    .join("")
    .trim();
  const first = OPENING.exec(text)?.[1];
  if (!tools.some(({ name }) => name === first) || endsInProse(text)) return response;
  const calls = text
    .split(BOUNDARY)
    .map((piece) => piece.trim())
    .filter(Boolean)
    .flatMap(callsIn);
  if (!calls.every((call): call is ModelCall => call?.args !== undefined))
    return { ...response, finishReason: "MALFORMED_FUNCTION_CALL", finishMessage: "the call was written as text" };
  const thoughts = parts.filter(({ thought }) => thought);
  const called = calls.map((functionCall) => ({ functionCall }));
  return { ...response, content: { role: "model", parts: [...thoughts, ...called] } };
}

/** Words after a finished call make the reply an answer that quotes it. */
function endsInProse(text: string): boolean {
  return /\}|<\/(tool_call|function)>/.test(text) && !/([}\]]|<\/(tool_call|function)>)$/.test(text);
}

/** The calls in a name with its arguments, in a JSON object, or in a list of those. `undefined` stands for what is no call. */
function callsIn(piece: string): (ModelCall | undefined)[] {
  const [, name, text = ""] = NAME_THEN_ARGUMENTS.exec(piece) ?? [];
  if (name) return [parsedCall(undefined, name, text)];
  const listed = [parsedArguments(`{"calls":${piece}}`)?.calls].flat();
  return listed.map((call) => {
    if (!isRecord(call) || typeof call.name !== "string") return undefined;
    const { name, arguments: args, parameters, type: _, id: __, ...stray } = call;
    // Arguments under another key would be lost, and the tool would run without them.
    if (Object.keys(stray).length > 0) return undefined;
    return parsedCall(undefined, name, JSON.stringify(args ?? parameters ?? {}));
  });
}
