import { AdkError } from "../core/error.js";
import type { Llm } from "../core/llm.js";
import { providerModel } from "../models/provider-model.js";
import { type ModelDeclaration, parseModelReference } from "../models/reference.js";
import { getOwn } from "../values/json.js";
import type { AppDeclaration } from "./declaration.js";
import type { HostOptions } from "./sandbox-grants.js";

/** `model` is `provider/name`, or a name from the spec's `models`. */
export function declaredModel(model: string, app: AppDeclaration, host: HostOptions): Llm {
  const declared = getOwn(app.models, model) ?? parseModelReference(model);
  if (!declared)
    throw new AdkError("config", `unknown model "${model}": write provider/name, or a name from the spec's models`);
  return providerModel(declared as ModelDeclaration, { env: host.env });
}
