import { AdkError } from "../core/error.js";
import type { Llm } from "../core/llm.js";
import { providerModel, readVariable } from "../models/provider-model.js";
import { declaredSecrets, type ModelDeclaration } from "../models/reference.js";
import { getOwn } from "../values/json.js";
import type { AppDeclaration, EnvValue, NamedModelDeclaration } from "./declaration.js";
import { headersFromEnv } from "./env-headers.js";
import { modelChain } from "./named-models.js";
import { bringsFallback, type ModelReplacements, replacedModel } from "./replaced-models.js";
import { type HostOptions, refuseVariable } from "./sandbox-grants.js";

/** `model` is `provider/name`, or a name from the spec's `models`. */
export function declaredModel(
  model: string,
  app: AppDeclaration,
  host: HostOptions,
  replacements?: ModelReplacements,
): Llm {
  const chain = modelChain(model, (name) => {
    const declared = getOwn(app.models, name);
    return declared && bringsFallback(getOwn(replacements, name)) ? { ...declared, fallback: undefined } : declared;
  });
  const [first, ...fallback] = Array.from(chain, ([key, declared]) => {
    const replacement = getOwn(replacements, key);
    return replacement ? replacedModel(replacement, declared, host) : modelOnHost(key, declared, host);
  });
  if (!first)
    throw new AdkError("config", `unknown model "${model}": write provider/name, or a name from the spec's models`);
  return fallback.length > 0 ? fallingBackTo(fallback, first) : first;
}

/** The model may be the caller's own, so it is not changed, and its methods keep their `this`. */
function fallingBackTo(fallback: readonly Llm[], model: Llm): Llm {
  const { contextTokens, price, api } = model;
  return {
    get name() {
      return model.name;
    },
    contextTokens,
    price,
    api,
    fallback,
    problemWith: (config) => model.problemWith?.(config),
    secrets: () => model.secrets?.() ?? [],
    generateContent: (request, options) => model.generateContent(request, options),
  };
}

/** Its variables are read at its first call, as its key is, so one that is not set stops only a run that needs it. */
function modelOnHost(key: string, declared: NamedModelDeclaration, { env }: HostOptions): Llm {
  const read = (value: EnvValue, whenUnset: (variable: string) => string): string =>
    typeof value === "string"
      ? value
      : (readVariable(value.fromEnv, { env }) ?? value.default ?? whenUnset(value.fromEnv));
  const filledIn = (whenUnset: (variable: string) => string): ModelDeclaration => ({
    ...declared,
    name: read(declared.name, whenUnset),
    baseUrl: declared.baseUrl === undefined ? undefined : read(declared.baseUrl, whenUnset),
    headers: Object.fromEntries(
      Object.entries(declared.headers ?? {}).map(([name, value]) => [name, read(value, whenUnset)]),
    ),
    secretHeaders: headersFromEnv(declared.headers),
    fallback: undefined,
  });
  const refuse = (variable: string): never => refuseVariable(variable, { env }, `the model "${key}"`);
  const byName = (variable: string): string => `$${variable}`;
  /** It is never called, and tells all that does not depend on a variable. */
  const outline = providerModel({ ...filledIn(byName), headers: undefined }, { env });
  let connected: Llm | undefined;
  return {
    ...outline,
    get name() {
      return connected?.name ?? `${declared.provider}/${read(declared.name, byName)}`;
    },
    secrets: () => [...(outline.secrets?.() ?? []), ...declaredSecrets(filledIn(() => ""))],
    generateContent(request, options) {
      connected ??= providerModel(filledIn(refuse), { env });
      return connected.generateContent(request, options);
    },
  };
}
