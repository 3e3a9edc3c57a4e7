import type { NamedModelDeclaration } from "../../runtime/app/declaration.js";
import type { JsonObject } from "../../runtime/core/json.js";
import type { ModelSettings } from "../../runtime/core/llm.js";
import { apiOf, type ModelDeclaration, PROVIDERS, parseModelReference } from "../../runtime/models/reference.js";
import { compact } from "../../runtime/values/json.js";
import { listed, quote, suggestion } from "../diagnostics/suggest.js";
import { unlessEmpty } from "../records.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import { lowerVariableName } from "./env.js";
import type { Lowering } from "./lowering.js";
import { DURATION, lowerQuantity } from "./quantities.js";

export function lowerModel({ source }: Lowering, written: Written.Model, key: string): NamedModelDeclaration {
  const at = ["models", key];
  const { provider, api_key_env: variable, api } = written;
  const [name, baseUrl] = [String(written.name), written.base_url?.toString()];
  if (baseUrl !== undefined) checkUrl(source, baseUrl, [...at, "base_url"]);
  if (api !== undefined && provider !== "openai" && provider !== "ollama") {
    source.report(
      "misplaced-key",
      { keyOf: [...at, "api"] },
      `${provider} has one API; only openai and ollama take this key`,
    );
  }
  if (written.token_field !== undefined && apiOf({ provider, baseUrl, api }) !== "chat") {
    source.report("misplaced-key", { keyOf: [...at, "token_field"] }, "only a model on the chat API takes this key");
  }
  const timeoutMs = lowerQuantity(source, written.timeout, [...at, "timeout"], { ...DURATION, most: "5m" });
  const apiKeyEnv = variable === undefined ? undefined : lowerVariableName(source, variable, [...at, "api_key_env"]);
  return compact<ModelDeclaration>({
    provider,
    name,
    baseUrl,
    apiKeyEnv,
    api,
    tokenField: written.token_field,
    contextTokens: written.context_tokens,
    timeoutMs,
  });
}

export function checkUrl(source: Source, text: string, at: Path): void {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    source.report("invalid-value", at, "an address starts with http:// or https://");
  else if (url.password)
    source.report("invalid-value", at, "an address cannot hold a password, which would be committed");
}

export function referToModel(lowering: Lowering, reference: string, at: Path): void {
  const { source } = lowering;
  if (lowering.declared("models").has(reference) || parseModelReference(reference)) return;
  const [prefix = "", name] = reference.split("/");
  if (name) {
    const hint = suggestion(prefix, PROVIDERS, `use ${listed(PROVIDERS, "or")}`);
    source.report("unknown-provider", { within: at, text: prefix }, `no provider ${quote(prefix)}${hint}`);
  } else if (!lowering.isLost("models")) {
    const hint = source.suggest(
      reference,
      () => lowering.declared("models"),
      "write provider/name, or declare it under models",
    );
    source.report("unknown-model", at, `no model ${quote(reference)}${hint}`);
  }
}

export function lowerSettings(written: Written.Settings): ModelSettings | undefined {
  return unlessEmpty(
    compact<ModelSettings>({
      temperature: written.temperature,
      topP: written.top_p,
      maxOutputTokens: written.max_output_tokens,
      stop: unlessEmpty([written.stop ?? []].flat()),
      seed: written.seed,
      reasoningEffort: written.reasoning_effort,
      providerOptions: written.provider_options as JsonObject | undefined,
    }),
  );
}
