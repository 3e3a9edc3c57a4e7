import type { EnvValue, NamedModelDeclaration } from "../../../runtime/app/declaration.js";
import { modelChain } from "../../../runtime/app/named-models.js";
import type { Spec } from "../../ir.js";
import { markdownCode as code } from "../escape.js";
import { type Grant, grant, originOf, shown, withOrigin } from "./grant.js";

/** The grants of a model and its fallbacks. `model` is `provider/name`, or a name from the spec's `models`. */
export function modelGrants(model: string, spec: Spec): Grant[] {
  return [...modelChain(model, (name) => spec.models.get(name))].flatMap(([reference, declared]) =>
    withOrigin(spec, "models", reference, grantsOf(declared, reference !== model)),
  );
}

function grantsOf(
  { provider, name, baseUrl, apiKeyEnv, headers = {} }: NamedModelDeclaration,
  isFallback: boolean,
): Grant[] {
  const model = `the model ${code(`${provider}/${shown(name)}`)}${defaultOf(name)}`;
  const address = baseUrl === undefined ? "" : ` at ${code(shown(baseUrl))}${defaultOf(baseUrl)}`;
  const key = apiKeyEnv === undefined ? "" : `, with the key in ${code(apiKeyEnv)}`;
  return [
    grant("send to", `${model}${address}${key}${isFallback ? ", as a fallback" : ""}`),
    ...Object.entries(headers).map(([header, value]) =>
      grant("pass on", `the header ${code(header)}${originOf(value)}, to ${model}${address}`),
    ),
  ];
}

function defaultOf(value: EnvValue): string {
  return typeof value === "string" || value.default === undefined ? "" : ` (by default ${code(value.default)})`;
}
