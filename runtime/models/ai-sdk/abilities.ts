import type { JsonObject } from "../../core/json.js";
import type { AiSdkModel, LlmRequest } from "../../core/llm.js";
import { isRecord } from "../../values/json.js";

const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/** Why no AI SDK model of this version can honour a config. What one provider lacks shows only in its reply. */
export function configProblem({ specificationVersion }: AiSdkModel, config: LlmRequest["config"]): string | undefined {
  const { webSearch, reasoningEffort: effort } = config;
  if (webSearch) return "an AI SDK model has no web_search; it needs Gemini, Anthropic or OpenAI's Responses API";
  if (effort !== undefined && specificationVersion !== "v4")
    return `version ${specificationVersion} of the AI SDK's specification has no setting reasoning_effort; use the provider's own option`;
  if (effort !== undefined && !EFFORTS.includes(effort))
    return `the AI SDK has no reasoning_effort "${effort}"; use one of ${EFFORTS.join(", ")}`;
  return undefined;
}

/** This is no part of `configProblem`, since a fallback is asked about options that it will not be sent. */
export function optionsProblem(options: JsonObject = {}): string | undefined {
  const loose = Object.keys(options).find((key) => !isRecord(options[key]));
  return (
    loose && `an AI SDK model takes provider_options under the provider's name, as in { mistral: { ${loose}: … } }`
  );
}
