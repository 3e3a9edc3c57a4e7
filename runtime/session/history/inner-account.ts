import type { InnerCallRecord } from "../../core/event.js";
import { jsonBytes, shortenText } from "./shorten.js";

/** It leaves room within the most that a model is shown of a result by default. */
const ACCOUNT_BYTES = 80 * 2 ** 10;
const VALUE_BYTES = 200;
/** Past this many calls, results are left out, so that more of the calls fit. */
const CALLS_WITH_RESULTS = 50;
const OPENING = "The code had made these calls";

/**
 * Tells a model what its code had done when it ended without a result. Its history holds no inner call, so it could
 * only repeat them. Reads may be repeated, so they are just counted, unless they failed.
 */
export function accountOf(records: Iterable<InnerCallRecord>, hasEffects: (id: string) => boolean): string {
  const all = [...records];
  if (all.length === 0) return "The code had called no function.";
  const showsResults = all.filter((record) => !isRead(record)).length <= CALLS_WITH_RESULTS;
  const groups = new Map<string, string[]>();
  for (const record of all) {
    const heading = `${record.name}, ${fateOf(record, hasEffects(record.id))}`;
    const showsResult = showsResults && record.response && record.failure !== "not_run";
    const lines = groups.get(heading) ?? [];
    lines.push(isRead(record) ? "" : brief(record.args) + (showsResult ? ` gave ${brief(record.response)}` : ""));
    groups.set(heading, lines);
  }
  // Small groups stay whole, and the large ones share what is left.
  const texts = new Map<string, string>();
  let room = ACCOUNT_BYTES;
  for (const [heading, lines] of [...groups].sort(([, one], [, other]) => one.length - other.length)) {
    const text = shortenText(lines.join(" ").trim(), room / (groups.size - texts.size));
    texts.set(heading, `- ${heading} (${lines.length})${text && `: ${text}`}`);
    room -= jsonBytes(text);
  }
  return `${OPENING}, ${all.length} in all:\n${[...groups.keys()].map((heading) => texts.get(heading)).join("\n")}`;
}

/** A message without the account that ends it, which quotes arguments, results and what was thrown. */
export function withoutAccount(message: string): string {
  const start = message.indexOf(OPENING);
  return start < 0 ? message : message.slice(0, start).trimEnd();
}

function isRead({ onlyReads, status, failure }: InnerCallRecord): boolean {
  return onlyReads === true && status !== "waiting" && (!failure || failure === "unfinished");
}

function fateOf(record: InnerCallRecord, hasEffects: boolean): string {
  const { status, failure } = record;
  if (isRead(record)) return "which only reads";
  if (status === "waiting" && hasEffects) return "stopped halfway, after calls of its own that may have taken effect";
  if (status === "waiting") return "never approved, so not run";
  if (failure === "not_run") return "denied or refused, so not run";
  if (status === "running" || failure === "unfinished") return "under way, so it may have taken effect";
  if (!failure) return "done";
  return record.onlyReads ? "failed" : "failed, but may have taken effect unless its error rules that out";
}

/** Arguments or a result, cut short. */
export function brief(value: object | undefined): string {
  return shortenText(JSON.stringify(value ?? {}), VALUE_BYTES);
}
