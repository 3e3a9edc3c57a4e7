import { AdkError } from "../../core/error.js";
import type { Usage } from "../../core/llm.js";
import { getOwn, isRecord } from "../../values/json.js";
import { RequestFailure } from "../failures/failure.js";
import type { CallOptions, Warning } from "./specification.js";

/** The spec's name for each option of a call that an agent sets. */
const SETTINGS: Readonly<Record<string, string>> = {
  temperature: "temperature",
  topP: "top_p",
  maxOutputTokens: "max_output_tokens",
  stopSequences: "stop",
  seed: "seed",
  reasoning: "reasoning_effort",
  tools: "tools",
};

/** Reads what a provider says that it has left out of one model's requests. */
export class Omissions {
  readonly #model: string;
  readonly #told = new Set<string>();

  constructor(model: string) {
    this.#model = model;
  }

  /**
   * Throws if the provider has ignored something that the call asked for, since that changes the result. Anything else
   * that it lacks, such as a middleware's setting, is told once as a warning of the process.
   */
  check(warnings: readonly Warning[] | undefined, sent: CallOptions, spent?: Usage): void {
    for (const { type, setting = "tools", feature = setting, details } of warnings ?? []) {
      if (!type.startsWith("unsupported")) continue;
      const isSent = Object.hasOwn(sent, feature);
      const name = (isSent && getOwn(SETTINGS, feature)) || feature;
      const message = `${this.#model} does not support ${name}${details ? ` (${details})` : ""}`;
      if (isSent && feature === "responseFormat") throw new RequestFailure({ kind: "refused", message, spent });
      if ((isSent && Object.hasOwn(SETTINGS, feature)) || holdsKey(sent.providerOptions, feature.split(".").at(-1)))
        throw new AdkError("config", `${message}; remove it from the agent or the model`);
      if (!this.#told.has(feature)) process.emitWarning(message);
      this.#told.add(feature);
    }
  }
}

function holdsKey(options: unknown, key: string | undefined): boolean {
  return isRecord(options) && Object.entries(options).some(([name, value]) => name === key || holdsKey(value, key));
}
