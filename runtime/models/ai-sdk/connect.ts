import { AdkError } from "../../core/error.js";
import type { AiSdkModel, Llm } from "../../core/llm.js";
import { redact } from "../../values/secrets/redaction.js";
import { declarationProblem } from "../declaration-problems.js";
import { generateThrough } from "../generate.js";
import { withReadableMedia } from "../request/media.js";
import { configProblem, optionsProblem } from "./abilities.js";
import { createAdapter } from "./adapter.js";
import { mediaSupport, UntakenType } from "./media.js";
import type { AiSdkModelOptions } from "./options.js";

/** Joins an AI SDK model to what all providers share. */
export function connect(name: string, model: AiSdkModel, options: AiSdkModelOptions): Llm["generateContent"] {
  const flaw = declarationProblem(options) ?? optionsProblem(options.providerOptions);
  if (flaw) throw new AdkError("config", `the model ${name} cannot be called: ${flaw}`);
  const adapter = createAdapter(name, model, options.providerOptions);
  const generate = generateThrough(name, adapter, options, (text) => redact(text, []));

  return async function* (request, callOptions) {
    const problem = configProblem(model, request.config) ?? optionsProblem(request.config.providerOptions);
    if (problem) throw new AdkError("config", problem);
    const untaken = new Set<string>();
    const support = mediaSupport(name, (await model.supportedUrls) ?? {}, untaken);
    for (;;) {
      try {
        return yield* generate(withReadableMedia(request, support, callOptions.caller?.userContent), callOptions);
      } catch (error) {
        if (!(error instanceof UntakenType) || untaken.has(error.type)) throw error;
        untaken.add(error.type);
      }
    }
  };
}
