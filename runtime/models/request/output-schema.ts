import type { JsonSchema } from "../../core/json-schema.js";
import type { LlmRequest, LlmResponse, ModelPart } from "../../core/llm.js";
import { isRecord } from "../../values/json.js";
import { parseExactJson, unfenced } from "../../values/model-json.js";
import { opened } from "../../values/schema/merge.js";
import { isPlainRoot } from "../../values/schema/object-root.js";
import { withNamedRoot } from "../../values/schema/refs.js";

const ANSWER_TOOL = "final_answer";
const WRAPPER_KEY = "value";

export interface OutputPlan {
  readonly request: LlmRequest;
  /** Turns the whole reply into the JSON text that was asked for. Pieces of a reply that needs it are not streamed. */
  readonly finish?: (response: LlmResponse) => LlmResponse;
}

/** Asks for `config.responseSchema` in a way that the API takes: with an object at its root, and through a tool if need be. */
export function planOutput(original: LlmRequest, takesSchema: (request: LlmRequest) => boolean): OutputPlan {
  const { responseSchema, ...settings } = original.config;
  if (!responseSchema) return { request: original };
  const { schema, wrapped } = withObjectRoot(responseSchema);
  const native = { ...original, config: { ...settings, responseSchema: schema } };
  if (takesSchema(native)) {
    return wrapped
      ? { request: native, finish: (response) => answerOf(response, undefined, true) }
      : { request: native };
  }
  let name = ANSWER_TOOL;
  while (original.tools.some((tool) => tool.name === name)) name += "_";
  const request = {
    ...original,
    tools: [
      ...original.tools,
      {
        name,
        description: "Gives your final answer. Call it alone, once your other work is done.",
        parameters: schema,
      },
    ],
    systemInstruction:
      `${original.systemInstruction}\n\nGive your final answer by calling the ${name} tool.`.trimStart(),
    config: settings,
  };
  return { request, finish: (response) => answerOf(response, name, wrapped) };
}

function withObjectRoot(original: JsonSchema): { schema: JsonSchema; wrapped: boolean } {
  const named = withNamedRoot(original);
  const { $defs, ...root } = named;
  const whole = opened(root, named);
  const wrapped = whole.type !== "object" || !whole.properties || !isPlainRoot(whole);
  const schema: JsonSchema = wrapped
    ? { type: "object", properties: { [WRAPPER_KEY]: root }, required: [WRAPPER_KEY], additionalProperties: false }
    : whole;
  const isReferredTo = $defs && JSON.stringify(schema).includes('"$ref"');
  return { schema: isReferredTo ? { ...schema, $defs } : schema, wrapped };
}

function answerOf(response: LlmResponse, tool: string | undefined, wrapped: boolean): LlmResponse {
  const parts = response.content?.parts ?? [];
  const withParts = (kept: ModelPart[]): LlmResponse => ({ ...response, content: { role: "model", parts: kept } });
  const calls = parts.flatMap(({ functionCall }) => functionCall ?? []);
  // An answer beside other calls was given too early.
  if (calls.some(({ name }) => name !== tool)) {
    const early = parts.find(({ functionCall }) => functionCall && functionCall.name === tool);
    return early ? withParts(withoutCall(parts, early, tool)) : response;
  }
  const [call] = calls;
  if (!call && !wrapped) return response;
  const text = call
    ? (call.malformedArgs ?? JSON.stringify(call.args ?? {}))
    : parts.map((part) => (part.thought ? "" : (part.text ?? ""))).join("");
  if (!call && text.trim() === "") return response;
  // The reply's signatures are left out, since they vouch for what has now been rewritten.
  const thoughts = parts.flatMap((part) => (part.thought && part.text ? [{ text: part.text, thought: true }] : []));
  return withParts([...thoughts, { text: wrapped ? unwrap(text) : text }]);
}

/** Gemini signs only a turn's first call, so the signature passes to the call that is first now. */
function withoutCall(parts: readonly ModelPart[], dropped: ModelPart, tool: string | undefined): ModelPart[] {
  const wasFirst = parts.find(({ functionCall }) => functionCall) === dropped;
  const kept = parts.filter(({ functionCall }) => !functionCall || functionCall.name !== tool);
  const heir =
    wasFirst && dropped.replay?.data.thoughtSignature ? kept.find(({ functionCall }) => functionCall) : undefined;
  return kept.map((part) => (part === heir && dropped.replay ? { ...part, replay: dropped.replay } : part));
}

/** Text that is not the wrapper is left for the agent to validate, and to have corrected. */
function unwrap(text: string): string {
  try {
    const value: unknown = parseExactJson(unfenced(text));
    return isRecord(value) && Object.keys(value).join() === WRAPPER_KEY ? JSON.stringify(value[WRAPPER_KEY]) : text;
  } catch {
    return text;
  }
}
