import type { Spec } from "../../ir.js";
import { markdownCode as code } from "../escape.js";

import { type Grant, grant, shown, withOrigin } from "./grant.js";

/** `model` is `provider/name`, or a name from the spec's `models`. */
export function modelGrants(model: string, spec: Spec): Grant[] {
  const declared = spec.models.get(model);
  const address = declared?.baseUrl === undefined ? "" : ` at ${code(shown(declared.baseUrl))}`;
  const key = declared?.apiKeyEnv === undefined ? "" : `, with the key in ${code(declared.apiKeyEnv)}`;
  const name = declared ? `${declared.provider}/${shown(declared.name)}` : model;
  return withOrigin(spec, "models", model, [grant("send to", `the model ${code(name)}${address}${key}`)]);
}
