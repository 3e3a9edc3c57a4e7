import OpenAI from "openai";
import { LONGEST_TIMER_MS } from "../../values/units.js";
import type { Endpoint } from "../adapter.js";
import type { ModelDeclaration } from "../reference.js";
import { transportTo, withoutHeaders } from "../transport.js";

export const WEB_IMAGE = /^image\/(png|jpeg|gif|webp)$/;
/** OpenAI takes a file of 50 MB, which is this much as base64. */
export const MAX_MIB = { file: 67, image: 67 };

/** Whether the server is OpenAI's own, and not one that imitates it. */
export function isOpenAi({ provider, baseUrl }: ModelDeclaration): boolean {
  return provider === "openai" && baseUrl === undefined;
}

/** The SDK's client for OpenAI or a compatible server. Only OpenAI itself is sent what the SDK finds in the environment. */
export function createClient({ declaration, address, key: apiKey }: Endpoint): OpenAI {
  const foreign = !isOpenAi(declaration);
  return new OpenAI({
    // The SDK insists on a key, so one is given and its header then removed.
    apiKey: apiKey ?? "none",
    ...transportTo(address, declaration.headers),
    ...(foreign && { organization: null, project: null }),
    defaultHeaders: {
      ...(foreign && withoutHeaders(process.env.OPENAI_CUSTOM_HEADERS)),
      Authorization: apiKey ? `Bearer ${apiKey}` : null,
    },
    maxRetries: 0,
    // Stands for no timeout, which the SDK cannot be given.
    timeout: LONGEST_TIMER_MS,
  });
}
