import type { Asides } from "./asides.js";
import { listCalls, summarise } from "./summary.js";
import type { Trial } from "./trial.js";
import { weightOf } from "./weight.js";

/** The sizes that old results are cut to, tried in turn. Cut any shorter, they are better summarised. */
const OLD_RESULT_BYTES = [32_768, 8192, 2048];
/** No part is cut below this. */
const LEAST_BYTES = 256;
/** The most of the room that the latest messages take when older ones are summarised, and that the summary takes. */
const KEPT_SHARE = 0.6;
const SUMMARY_SHARE = 0.3;
const LARGEST_SUMMARY_BYTES = 16_384;

/**
 * Brings all but the request within `room`, as far as it can be, and loses as little as it can: large old results are
 * shortened first, then old turns are summarised, and only then is the latest step shortened.
 */
export async function shrink(start: Trial, room: number, asides: Asides): Promise<Trial> {
  let trial = start;
  const old = start.range(0, start.partingBefore(start.messages.length));
  for (const bytes of OLD_RESULT_BYTES) {
    trial = start.with({ kind: "shorten", ...old, bytes });
    if (trial !== start && trial.weight <= room) return trial;
  }

  const summaryBytes = Math.floor(Math.min(Math.max(room * SUMMARY_SHARE, LEAST_BYTES), LARGEST_SUMMARY_BYTES));
  const range = trial.range(0, firstKept(trial, room * KEPT_SHARE));
  const isOld = ({ source }: { source: number }): boolean => source < range.before && source !== start.request;
  if (weightOf(trial.messages.filter(isOld)) > 2 * summaryBytes) {
    // The summary is made from the messages as they were before they were shortened.
    const contents = start.messages.filter(isOld).map(({ content }) => content);
    const summary = await summarise(contents, summaryBytes, room, asides);
    const text = summary + listCalls(start.history.callsOfTurn(range.before), summaryBytes / 2);
    trial = trial.with({ kind: "replace", ...range, text });
  }

  const summarised = trial;
  for (let bytes = Math.max(room, LEAST_BYTES); bytes >= LEAST_BYTES && trial.weight > room; bytes /= 2) {
    trial = summarised.with({ kind: "shorten", ...summarised.range(0), bytes: Math.floor(bytes) });
  }
  return trial;
}

/** The index from which messages stay: as many as fit, beginning with a turn where they can, and always the latest step. */
function firstKept(trial: Trial, room: number): number {
  const { messages, request } = trial;
  const latest = trial.partingBefore(messages.length);
  let first = latest;
  for (let left = room - trial.weightFrom(latest); first > 0; first--) {
    left -= weightOf(messages.slice(first - 1, first).filter(({ source }) => source !== request));
    if (left < 0) break;
  }
  const partings = messages.flatMap((_, index) =>
    index >= first && index <= latest && trial.canPartAt(index) ? index : [],
  );
  return partings.find((index) => messages[index]?.content.role === "user") ?? partings[0] ?? latest;
}
