import type { JsonObject } from "../../runtime/core/json.js";
import { parseModelReference } from "../../runtime/models/reference.js";
import { quote } from "../diagnostics/suggest.js";
import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import type { ConfigField } from "./config-field.js";
import type { AddNote } from "./draft.js";
import { textWithoutTokens } from "./secrets.js";

/** What ADK 2.17 runs when nothing names a model. */
const DEFAULT_MODEL = "gemini/gemini-3.5-flash";

const SPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/^(?:models\/)?(?=gem(?:ini|ma)-)/, "gemini/"],
  [/^(?=claude-)/, "anthropic/"],
  [/^(?=gpt-|o\d)/, "openai/"],
  [/^ollama_chat\//, "ollama/"],
];

export function importModel(config: ConfigField, inherited: string | undefined, addNote: AddNote): string {
  const [model, code] = [config.get("model"), config.get("model_code")];
  if (model.value && code.isSet) throw code.refusal("an agent takes only one of model and model_code");
  const named = code.isSet || model.isMap ? modelArgument(code.isSet ? code : model, addNote) : model;
  const fallback = inherited ?? DEFAULT_MODEL;
  if (!named?.optionalText()) {
    if (!named || !inherited) addNote(named ?? config, `no model is named, so this agent uses ${fallback}`);
    return fallback;
  }
  const written = textWithoutTokens(named, addNote).trim();
  const spelling = SPELLINGS.find(([pattern]) => pattern.test(written));
  const reference = spelling ? written.replace(...spelling) : written;
  if (written.startsWith("claude-")) addNote(named, "this model is now called at Anthropic, and not through Vertex AI");
  if (parseModelReference(reference)) return reference;
  addNote(named, `no provider here serves ${quote(written)}, so ${fallback} stands in; declare it under models`);
  return fallback;
}

/** Older configs pass a model's name to a class such as LiteLlm. */
function modelArgument(code: ConfigField, addNote: AddNote): ConfigField | undefined {
  const name = (code.isMap ? code.required("name") : code).dottedName();
  addNote(code, `the model object ${name} and its options are left out; an address or a key goes under models`);
  const args = code.isMap ? code.get("args").items() : [];
  return args.find((arg) => arg.get("name").value === "model")?.get("value");
}

const RANGES = {
  temperature: [0, 2],
  top_p: [0, 1],
  max_output_tokens: [1, Infinity],
  seed: [-Infinity, Infinity],
} as const;
const GEMINI_NUMBERS = ["presence_penalty", "frequency_penalty", "top_k"];
const MISPLACED = new Map([
  ["tools", "tools"],
  ["system_instruction", "instruction"],
  ["response_schema", "output_schema"],
]);
const OTHER_OPTIONS = [
  "audio_timestamp",
  "audio_transcription_config",
  "automatic_continuation",
  "automatic_function_calling",
  "cache_control",
  "cached_content",
  "candidate_count",
  "continuation_token",
  "enable_enhanced_civic_answers",
  "generation_output_config",
  "http_options",
  "image_config",
  "labels",
  "logprobs",
  "media_resolution",
  "model_armor_config",
  "model_selection_config",
  "response_json_schema",
  "response_logprobs",
  "response_mime_type",
  "response_modalities",
  "routing_config",
  "safety_settings",
  "service_tier",
  "should_return_http_response",
  "speech_config",
  "store",
  "thinking_config",
  "tool_config",
];

const camelCase = (key: string): string => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

export function importSettings(config: ConfigField, model: string, addNote: AddNote): Written.Settings | undefined {
  const known = [...Object.keys(RANGES), "stop_sequences", ...GEMINI_NUMBERS, ...MISPLACED.keys(), ...OTHER_OPTIONS];
  const settings: Record<string, unknown> = {};
  const generationConfig: JsonObject = {};
  for (const field of config.allowOnly([...known, ...known.map(camelCase)]).fields()) {
    const key = known.find((one) => camelCase(one) === field.key) ?? field.key;
    if (MISPLACED.has(key)) throw field.refusal(`ADK refuses ${key} here; use the agent's ${MISPLACED.get(key)}`);
    if (key in RANGES) {
      const [least, most] = RANGES[key as keyof typeof RANGES];
      const value = most === Infinity ? field.integer() : field.number();
      if (value >= least && value <= most) settings[key] = value;
      else addNote(field, `${key} is left out: ${value} is out of range`);
    } else if (key === "stop_sequences") {
      settings.stop = field.items().map((item) => item.text());
    } else if (GEMINI_NUMBERS.includes(key) && model.startsWith("gemini/")) {
      generationConfig[camelCase(key)] = field.number();
      addNote(field, `${key} is now under provider_options, and suits only Gemini`);
    } else {
      const instead = key === "thinking_config" ? "reasoning_effort" : "provider_options";
      addNote(field, `${key} is left out: there is no such setting; see settings.${instead}`);
    }
  }
  if (unlessEmpty(generationConfig)) settings.provider_options = { generationConfig };
  return unlessEmpty(settings);
}
