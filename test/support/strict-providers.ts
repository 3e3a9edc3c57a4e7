import { type ModelDeclaration, providerModel } from "adk-gen";
import { events, json, listening } from "./loopback.js";
import { anthropic } from "./strict/anthropic.js";
import { chat } from "./strict/chat.js";
import { gemini } from "./strict/gemini.js";
import { responses } from "./strict/responses.js";
import type { Answer, Asked } from "./strict/rules.js";

export type { Answer, Asked };

export const STRICT = { chat, responses, gemini, anthropic };

export type Api = keyof typeof STRICT;

export const STRICT_APIS = Object.keys(STRICT) as Api[];

/** An escape of half a surrogate pair, which is how `JSON.stringify` writes one. */
export const LONE_SURROGATE = /(?<!\\)(\\\\)*\\ud[89a-f]/i;

export interface StrictOptions {
  /** A request has a token for every four bytes. */
  readonly contextTokens?: number;
  readonly reply: (asked: Asked) => Answer;
  /** Laid over the model's declaration, which otherwise does not know the size of the context. */
  readonly declaration?: Partial<ModelDeclaration>;
}

/**
 * A model on a loopback server that refuses what the real API refuses, in that API's words, and any text that holds
 * "FORBIDDEN", as a content filter would. `refusals` holds the reason for each refused request.
 */
export async function strictProvider(name: Api, { contextTokens = Infinity, reply, declaration }: StrictOptions) {
  const api = STRICT[name];
  const refusals: string[] = [];
  let calls = 0;
  const { url, requests } = await listening((response, request) => {
    const text = JSON.stringify(request.body);
    const tokens = Math.ceil(Buffer.byteLength(text) / 4);
    const problem = LONE_SURROGATE.test(text)
      ? api.brokenText
      : (api.problems(request.body).next().value ??
        (tokens > contextTokens ? api.overflow(tokens, contextTokens) : undefined));
    if (problem) {
      refusals.push(problem);
      return json(api.error(400, problem), 400)(response, request);
    }
    if (text.includes("FORBIDDEN")) {
      refusals.push("the content filter");
      return api.filtered(response, request);
    }
    const answer = reply(api.asked(request.body));
    if (answer.status) {
      const words = answer.status === 400 ? "Request contains an invalid argument." : "Internal error.";
      return json(api.error(answer.status, words), answer.status, { "retry-after-ms": "0" })(response, request);
    }
    const made = (answer.calls ?? []).map(({ name, args = {} }) => ({ name, args, id: `c${1e7 + calls++}` }));
    const { body, end } = api.stream({
      text: answer.text ?? "",
      searches: answer.searches,
      calls: made,
      isCapped: !!answer.finish,
      tokens,
    });
    events(answer.ending ? body : [...body, ...end], answer.ending === "stall" ? "stalls" : "ends")(response, request);
  });
  const env = { [api.variables.url]: url, [api.variables.key]: "strict-key-0123456789" };
  const declared = { ...api.declaration, ...(name === "chat" && { baseUrl: url }), ...declaration };
  return { model: providerModel(declared, { env }), requests, refusals };
}
