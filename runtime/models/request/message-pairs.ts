import type { Content, FunctionResponse, Part } from "../../core/content.js";

/** What the user says where an API demands a message and there is none. */
export const CONTINUE: Part = { text: "Continue." };

/** Mistral's models refuse a user's message straight after a tool's, so the assistant says this between them. */
export const BRIDGE = "I have the results.";

/** What the model is given, and what it replied. The last pair has no reply yet. */
export interface MessagePair {
  /** In the order of the calls that they answer, which is all that pairs them when calls have no ids. */
  readonly results: FunctionResponse[];
  readonly said: Part[];
  reply: readonly Part[];
}

/**
 * The history for an API whose turns alternate, begin and end with the user's, and are never empty.
 * Where the model would speak first or twice, the user says to continue.
 */
export function messagePairsOf(contents: readonly Content[]): MessagePair[] {
  let open: MessagePair = { results: [], said: [], reply: [] };
  const pairs = [open];
  const callOrder = new Map<string, number>();
  for (const { role, parts } of contents) {
    if (role !== "model") {
      for (const part of parts) {
        if (role === "tool" && part.functionResponse) open.results.push(part.functionResponse);
        else if (hasSubstance(part)) open.said.push(part);
      }
    } else if (parts.some(hasSubstance)) {
      for (const { functionCall } of parts) if (functionCall) callOrder.set(functionCall.id, callOrder.size);
      open.reply = parts;
      open = { results: [], said: [], reply: [] };
      pairs.push(open);
    }
  }
  for (const { results, said } of pairs) {
    results.sort((a, b) => (callOrder.get(a.id) ?? 0) - (callOrder.get(b.id) ?? 0));
    if (results.length + said.length === 0) said.push(CONTINUE);
  }
  return pairs;
}

/** Whether the part is neither reasoning nor blank. */
export function hasSubstance({ text, thought, inlineData, fileData, functionCall, functionResponse }: Part): boolean {
  return !thought && Boolean(text?.trim() || inlineData?.data || fileData || functionCall || functionResponse);
}

export function isFailure({ response }: FunctionResponse): boolean {
  return Object.keys(response).join() === "error";
}
