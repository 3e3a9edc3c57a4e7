import type { JsonObject } from "../../core/json.js";
import type { ModelDeclaration } from "../reference.js";

export interface AiSdkModelOptions
  extends Pick<ModelDeclaration, "contextTokens" | "price" | "retries" | "timeoutMs" | "fallback"> {
  /** The AI SDK's `providerOptions`, by the provider's name. An agent's own are laid over them. */
  readonly providerOptions?: Readonly<Record<string, JsonObject>> | undefined;
}
