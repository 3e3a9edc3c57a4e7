import { type Content, isMedia, type Part } from "../../core/content.js";
import type { CompactionStep } from "../../core/event.js";
import { artifactText } from "../../values/media.js";
import { retell } from "./retelling.js";
import { noteForFile, shortenPart } from "./shorten.js";

const WITHHELD_RESULT =
  "The model's provider refused this result, so it cannot be shown. The call may have succeeded or failed: " +
  "do not repeat it or guess its outcome, and tell the user so.";

/** One message of a history. */
export interface Message {
  readonly content: Content;
  /** The index of the event that completed it, by which a compaction names it. It never falls along a history. */
  readonly source: number;
}

/** The messages after one step of a compaction. One that the step does not change is the same object as before. */
export function applyStep(messages: readonly Message[], step: CompactionStep, request: number): Message[] {
  const isCovered = ({ source }: Message): boolean => source >= step.from && source < step.before && source !== request;
  if (step.kind === "replace") {
    const last = messages.findLast(isCovered);
    const standIn: Content = { role: "user", parts: [{ text: step.text }] };
    return messages.flatMap((message) =>
      message === last ? { content: standIn, source: last.source } : isCovered(message) ? [] : message,
    );
  }
  return messages.flatMap((message) => {
    if (!isCovered(message)) return message;
    const content = changed(message.content, step);
    if (content === message.content) return message;
    return content.parts.length > 0 ? { content, source: message.source } : [];
  });
}

function changed(content: Content, step: Exclude<CompactionStep, { kind: "replace" }>): Content {
  if (step.kind === "flatten") return flattened(content);
  return mapParts(content, step.kind === "withhold" ? withheld : (part) => shortenPart(part, step.bytes));
}

function withheld(part: Part): Part {
  const { functionCall, functionResponse, thought } = part;
  if (functionResponse) return { functionResponse: { ...functionResponse, response: { withheld: WITHHELD_RESULT } } };
  return functionCall || thought ? part : { text: "[This is left out, since the model's provider refused it.]" };
}

/** The message itself when no part changes. */
export function mapParts(content: Content, change: (part: Part) => Part): Content {
  const parts = content.parts.map(change);
  return parts.every((part, index) => part === content.parts[index]) ? content : { role: content.role, parts };
}

/** The message as nothing but text, which every provider takes. */
export function flattened(content: Content): Content {
  const hasCalls = content.parts.some((part) => part.functionCall ?? part.functionResponse);
  const hasThoughts = content.parts.some((part) => part.thought);
  const spoken = hasThoughts ? { role: content.role, parts: content.parts.filter((part) => !part.thought) } : content;
  return mapParts(hasCalls ? retell("you", content) : spoken, (part) => {
    if (!isMedia(part) && !part.replay) return part;
    const text = artifactText(part);
    return text === undefined ? noteForFile(part) : { text };
  });
}
