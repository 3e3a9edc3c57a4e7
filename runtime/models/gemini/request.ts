import type {
  FunctionDeclaration,
  Content as GeminiContent,
  Part as GeminiPart,
  GenerateContentConfig,
  GenerateContentParameters,
} from "@google/genai";
import type { Content, FunctionResponse, Part } from "../../core/content.js";
import type { LlmRequest } from "../../core/llm.js";
import { compact, isRecord } from "../../values/json.js";
import type { Origin } from "../adapter.js";
import { providerCallIds, sendableName } from "../reply/calls.js";
import type { Concessions } from "../request/concessions.js";
import { jsonText, replayFor, userText, withProviderOptions } from "../request/conversion.js";
import { isFailure, messagePairsOf } from "../request/message-pairs.js";
import { geminiSchema, responseSchema } from "./schemas.js";
import { thinkingConfig } from "./thinking.js";

/** Gemini demands a signature on a turn's first call, and takes this one for a call that it did not sign. */
const UNSIGNED = Buffer.from("skip_thought_signature_validator").toString("base64");

export function toGeminiRequest(
  { contents, tools, systemInstruction, config }: LlmRequest,
  origin: Origin,
  conceded: Concessions,
  isVertex = false,
): GenerateContentParameters {
  const { responseSchema: schema, reasoningEffort, providerOptions } = config;
  const functionDeclarations = tools.map(({ name, description, parameters, response }) =>
    compact<FunctionDeclaration>({
      name,
      description,
      parametersJsonSchema: geminiSchema(parameters),
      responseJsonSchema: response && responseSchema(response),
    }),
  );
  const offered = [
    ...(tools.length > 0 ? [{ functionDeclarations }] : []),
    ...(config.webSearch ? [{ googleSearch: {} }] : []),
  ];
  const ownTools = {
    ...(offered.length > 0 && { tools: offered }),
    // Gemini's own API takes its search beside functions only with this setting, which Vertex refuses.
    ...(offered.length > 1 && !isVertex && { toolConfig: { includeServerSideToolInvocations: true } }),
  };
  return {
    model: origin.model,
    contents: historyOf(contents, origin),
    config: compact<GenerateContentConfig>({
      systemInstruction: systemInstruction || undefined,
      ...ownTools,
      responseMimeType: schema && "application/json",
      responseJsonSchema: schema && geminiSchema(schema),
      temperature: config.temperature,
      topP: config.topP,
      maxOutputTokens: config.maxOutputTokens,
      stopSequences: config.stop && [...config.stop],
      seed: config.seed,
      thinkingConfig: reasoningEffort ? thinkingConfig(reasoningEffort, origin.model, conceded) : undefined,
      // The options are laid over the body, since the SDK's config drops an unknown one and can change the address.
      httpOptions: providerOptions && { extraBody: withProviderOptions(ownTools, providerOptions) },
      automaticFunctionCalling: { disable: true },
      automaticContinuation: false,
    }),
  };
}

function historyOf(contents: readonly Content[], origin: Origin): GeminiContent[] {
  const ids = providerCallIds(contents, origin);
  return messagePairsOf(contents)
    .flatMap(({ results, said, reply }) => [
      // The results stand alone, since their turn must have as many parts as there were calls.
      { role: "user", parts: results.map((result) => resultPart(result, ids)) },
      { role: "user", parts: said.map(inputPart) },
      { role: "model", parts: replyParts(reply, origin, ids) },
    ])
    .filter(({ parts }) => parts.length > 0);
}

function idOf({ id }: { id: string }, ids: ReadonlyMap<string, string>): { id?: string } {
  const issued = ids.get(id);
  return issued ? { id: issued } : {};
}

/** Gemini reads a `$ref` key as the name of an attachment and refuses it, so such a result is sent as text. */
function resultPart(result: FunctionResponse, ids: ReadonlyMap<string, string>): GeminiPart {
  const { name, response: value } = result;
  const response = holdsRef(value) ? { output: jsonText(value) } : isFailure(result) ? value : { output: value };
  return { functionResponse: { ...idOf(result, ids), name: sendableName(name), response } };
}

function holdsRef(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(holdsRef);
  return isRecord(value) && ("$ref" in value || Object.values(value).some(holdsRef));
}

function inputPart(part: Part): GeminiPart {
  const { inlineData, fileData } = part;
  if (inlineData) return { inlineData };
  return fileData ? { fileData } : { text: userText(part) ?? "" };
}

function replyParts(parts: readonly Part[], origin: Origin, ids: ReadonlyMap<string, string>): GeminiPart[] {
  const firstCall = parts.find(({ functionCall }) => functionCall);
  return parts.flatMap((part): GeminiPart[] => {
    const own: GeminiPart | undefined = replayFor(part, origin);
    const { functionCall: call, text, thought, inlineData, fileData } = part;
    if (call) {
      const functionCall = { ...idOf(call, ids), name: sendableName(call.name), args: call.args };
      return [{ ...(part === firstCall && { thoughtSignature: UNSIGNED }), ...own, functionCall }];
    }
    if (own)
      return [compact<GeminiPart>({ text, thought: text === undefined ? undefined : thought, inlineData, ...own })];
    return !thought && (text?.trim() || inlineData || fileData) ? [inputPart(part)] : [];
  });
}
