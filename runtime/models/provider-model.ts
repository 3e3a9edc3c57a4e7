import { AdkError } from "../core/error.js";
import type { Llm } from "../core/llm.js";
import type { ModelDeclaration } from "./reference.js";

export function providerModel({ provider, name }: ModelDeclaration): Llm {
  return {
    name: `${provider}/${name}`,
    generateContent() {
      throw new AdkError(
        "config",
        `this version cannot call ${provider} models; pass a script, or an Llm as the model option`,
      );
    },
  };
}
