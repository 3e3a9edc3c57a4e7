import type { EnvValue, NamedModelDeclaration } from "../../runtime/app/declaration.js";
import type { JsonObject } from "../../runtime/core/json.js";
import type { ModelSettings, Price } from "../../runtime/core/llm.js";
import { apiOf, PROVIDERS, parseModelReference } from "../../runtime/models/reference.js";
import { isHeaderValue } from "../../runtime/values/headers.js";
import { compact } from "../../runtime/values/json.js";
import { listed, quote, suggestion } from "../diagnostics/suggest.js";
import { mapValues, unlessEmpty } from "../records.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import { literalOf, lowerEnvValue, lowerVariableName, reportUnexpanded, reportVariable } from "./env.js";
import { checkHeaderNames } from "./headers.js";
import type { Lowering } from "./lowering.js";
import { DURATION, lowerQuantity } from "./quantities.js";

export function lowerModel(lowering: Lowering, written: Written.Model, key: string): NamedModelDeclaration {
  const { source } = lowering;
  const at = ["models", key];
  const { provider, api_key_env: variable, api, price } = written;
  const name = lowerValue(source, written.name, [...at, "name"], checkName);
  const baseUrl =
    written.base_url === undefined ? undefined : lowerValue(source, written.base_url, [...at, "base_url"], checkUrl);
  for (const [index, next] of (written.fallback ?? []).entries())
    referToModel(lowering, next, [...at, "fallback", index]);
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
  return compact<NamedModelDeclaration>({
    provider,
    name,
    baseUrl,
    apiKeyEnv,
    headers: lowerModelHeaders(source, written.headers, [...at, "headers"]),
    api,
    tokenField: written.token_field,
    contextTokens: written.context_tokens,
    timeoutMs,
    retries: written.retries,
    fallback: unlessEmpty(written.fallback),
    price: price && compact<Price>({ input: price.input, cachedInput: price.cached_input, output: price.output }),
  });
}

/** `check` is given the text that the spec itself holds: the literal, or the variable's default. */
function lowerValue(source: Source, written: Written.EnvValue, at: Path, check: typeof checkUrl): EnvValue {
  const value = lowerEnvValue(source, written, at);
  const literal = literalOf(value, at);
  // A value that was dropped as invalid has been reported.
  if (literal && written !== undefined && !reportUnexpanded(source, ...literal)) check(source, ...literal);
  return value;
}

function lowerModelHeaders(
  source: Source,
  written: Written.Model["headers"],
  at: Path,
): Record<string, EnvValue> | undefined {
  checkHeaderNames(source, Object.keys(written ?? {}), at);
  const lower = (value: Written.EnvValue, name: string): EnvValue =>
    lowerValue(source, value, [...at, name], checkHeaderValue);
  return unlessEmpty(mapValues(Object.entries(written ?? {}), lower));
}

function checkName(source: Source, text: string, at: Path): void {
  if (text.trim() === "") source.report("invalid-value", at, "a model's name cannot be empty");
}

function checkHeaderValue(source: Source, text: string, at: Path): void {
  if (!isHeaderValue(text.trim()))
    source.report("invalid-value", at, "a header's value is one line of Latin-1 characters");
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
  if (lowering.declared("models").has(reference)) return;
  if (reportVariable(source, reference, at, (from) => `declare the model under models, with name: ${from}`)) return;
  if (parseModelReference(reference)) return;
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
