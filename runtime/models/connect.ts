import { AdkError } from "../core/error.js";
import type { Llm } from "../core/llm.js";
import { importAnthropic } from "../machine/optional-peer.js";
import { credentialsOf } from "../values/secrets/credentials.js";
import { redact } from "../values/secrets/redaction.js";
import { configProblem } from "./abilities.js";
import type { CreateAdapter, Endpoint } from "./adapter.js";
import { readEnvironment } from "./environment.js";
import { generateThrough } from "./generate.js";
import { apiOf, declaredSecrets, type ModelDeclaration } from "./reference.js";
import { withReadableMedia } from "./request/media.js";

export const ADAPTERS: Readonly<Record<ReturnType<typeof apiOf>, () => Promise<{ createAdapter: CreateAdapter }>>> = {
  responses: () => import("./openai/responses-adapter.js"),
  chat: () => import("./openai/chat-adapter.js"),
  gemini: () => import("./gemini/adapter.js"),
  anthropic: async () => {
    const [sdk, { createAdapter }] = await Promise.all([importAnthropic(), import("./anthropic/adapter.js")]);
    return { createAdapter: (endpoint) => createAdapter(endpoint, sdk) };
  },
};

/** Gives a provider's adapter its key and the media that it takes, and joins it to what all adapters share. */
export async function connect(
  name: string,
  declaration: ModelDeclaration,
  variable: Endpoint["variable"],
): Promise<Llm["generateContent"]> {
  const { provider, baseUrl } = declaration;
  const { address, key } = readEnvironment(name, { declaration, variable });
  const api = apiOf(declaration);
  // The source is stored with each reply, and an address may hold a key.
  const source = [provider, api === provider ? undefined : api, baseUrl && redact(baseUrl, credentialsOf(baseUrl, {}))]
    .filter(Boolean)
    .join(" ");
  const adapter = (await ADAPTERS[api]()).createAdapter({
    declaration,
    origin: { source, model: declaration.name },
    variable,
    address,
    key,
  });
  const withoutSecrets = (text: string): string => {
    const keyless = key && key.length >= 4 ? text.replaceAll(key, "[key]") : text;
    return redact(keyless, declaredSecrets(declaration));
  };
  const generate = generateThrough(name, adapter, declaration, withoutSecrets);

  return (request, options) => {
    const problem = configProblem(declaration, request.config);
    if (problem) throw new AdkError("config", problem);
    return generate(withReadableMedia(request, adapter.media, options.caller?.userContent), options);
  };
}
