import { providerModel } from "adk-gen";
import { events, loopback, type Reply } from "./loopback.js";
import { STRICT } from "./strict-providers.js";

export { STRICT_APIS as APIS } from "./strict-providers.js";

const DECLARATIONS = {
  chat: { provider: "openai" },
  responses: { provider: "openai", api: "responses" },
  gemini: { provider: "gemini" },
  anthropic: { provider: "anthropic" },
};

/** A model of this API, on a loopback server that gives these replies in order. */
export async function served(api: string, ...replies: Reply[]) {
  const { url, requests } = await loopback(...replies);
  return { model: providerModel({ ...DECLARATIONS[api], name: "m", baseUrl: url }), requests };
}

/** The API's events for a reply: those of its content, and those that end it. */
export function eventsOf(api: string, text: string, calls = []) {
  return STRICT[api].stream({ text, calls, isCapped: false, tokens: 7 });
}

export function saying(api: string, text: string, calls = []): Reply {
  const { body, end } = eventsOf(api, text, calls);
  return events([...body, ...end]);
}
