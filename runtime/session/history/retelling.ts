import { type Content, isMedia, type Part } from "../../core/content.js";

/** An agent's turn as user content, since a model takes every `model` turn for its own. Reasoning is left out. */
export function retell(speaker: string, { parts }: Content): Content {
  const retellPart = (part: Part): Part[] => {
    const { text, functionCall: call, functionResponse: result } = part;
    if (call) return [{ text: `[${speaker}] called ${call.name} with ${JSON.stringify(call.args)}` }];
    if (result) return [{ text: `[${speaker}] got from ${result.name}: ${JSON.stringify(result.response)}` }];
    if (isMedia(part)) return [part];
    return text && !part.thought ? [{ text: `[${speaker}] said: ${text}` }] : [];
  };
  return { role: "user", parts: parts.flatMap(retellPart) };
}
