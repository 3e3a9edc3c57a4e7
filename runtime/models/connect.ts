import { AdkError } from "../core/error.js";
import { importWithPeer } from "../optional-peer.js";
import { withRetries } from "./attempts.js";
import { type Connect, type Connection, RequestFailure } from "./caller.js";
import { withoutEarlierMedia } from "./earlier-media.js";
import { planOutput } from "./output-schema.js";
import type { Generate } from "./provider-model.js";
import { apiOf, type ModelDeclaration } from "./reference.js";

/** Node's `fetch` gives up after this long, whatever we do. */
const SILENCE_MS = 300_000;
const SHOWN_CHARACTERS = 2000;

export const CALLERS: Readonly<Record<ReturnType<typeof apiOf>, () => Promise<{ connect: Connect }>>> = {
  responses: () => import("./openai/responses-caller.js"),
  chat: () => import("./openai/chat-caller.js"),
  gemini: () => import("./gemini/caller.js"),
  anthropic: () => importWithPeer("@anthropic-ai/sdk", "an Anthropic model", import("./anthropic/caller.js")),
};

/** Joins a provider's caller to what all providers share: keys, output schemas, retries and errors. */
export async function connect(
  name: string,
  declaration: ModelDeclaration,
  variable: Connection["variable"],
): Promise<Generate> {
  const { provider, baseUrl, apiKeyEnv, timeoutMs } = declaration;
  const api = apiOf(declaration);
  const load = CALLERS[api];
  const secrets: string[] = [];
  const key: Connection["key"] = (usual, optional = false) => {
    if (apiKeyEnv === undefined && baseUrl !== undefined) return undefined;
    const names = apiKeyEnv === undefined ? usual : [apiKeyEnv];
    const found = names.map(variable).find((value) => value !== undefined);
    if (found === undefined && (!optional || apiKeyEnv !== undefined))
      throw new AdkError("config", `the model ${name} needs a key; set ${names.join(" or ")}`);
    // Left to `fetch`, such a key would be quoted in the error.
    if (found !== undefined && /[^ -~]/.test(found))
      throw new AdkError("config", `the key in ${names.join(" or ")} holds characters that no key has`);
    if (found !== undefined) secrets.push(found);
    return found;
  };
  const source = [provider, api === provider ? undefined : api, baseUrl].filter(Boolean).join(" ");
  const caller = (await load()).connect({ declaration, origin: { source, model: declaration.name }, variable, key });
  const redacted = (text: string): string =>
    secrets.reduce((kept, secret) => (secret.length < 4 ? kept : kept.replaceAll(secret, "[key]")), text);

  const generate: Generate = async function* (original, { stream, signal }) {
    const { request, finish } = planOutput(original, caller);
    const silenceMs = timeoutMs ?? SILENCE_MS;
    try {
      for await (const response of withRetries(caller, request, { stream, signal, silenceMs })) {
        if (!finish) yield response;
        else if (!response.partial) yield finish(response);
      }
    } catch (error) {
      const without = withoutEarlierMedia(original, error);
      if (without) return yield* generate(without, { stream, signal });
      if (!(error instanceof RequestFailure)) throw error;
      // The SDK's own error is not the cause, since it can hold the key.
      const cause = { ...error.failure, message: redacted(error.failure.message).slice(0, SHOWN_CHARACTERS) };
      throw new AdkError(
        "model",
        `the model ${name} failed${cause.status ? ` with status ${cause.status}` : ""}: ${cause.message}`,
        { cause },
      );
    }
  };
  return generate;
}
