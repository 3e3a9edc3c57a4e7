import type { InnerCallRecord } from "../core/event.js";
import { shortenText } from "./shorten.js";

const ACCOUNT_BYTES = 16 * 2 ** 10;
const VALUE_BYTES = 200;
const OPENING = "The code had made these calls";

/**
 * Tells a model what its code had done when it ended without a result. Its history holds no inner call, so it could
 * only repeat them.
 */
export function accountOf(records: Iterable<InnerCallRecord>): string {
  const lines = [...records].map((record) => `- ${record.name}(${brief(record.args)}) ${fateOf(record)}`);
  if (lines.length === 0) return "The code had called no function.";
  return `${OPENING}, ${lines.length} in all:\n${shortenText(lines.join("\n"), ACCOUNT_BYTES)}`;
}

/** A message without the account that ends it, which quotes arguments, results and what was thrown. */
export function withoutAccount(message: string): string {
  const start = message.indexOf(OPENING);
  return start < 0 ? message : message.slice(0, start).trimEnd();
}

function fateOf({ status, response, failure }: InnerCallRecord): string {
  if (status === "waiting") return "waited for approval, and did not finish";
  if (failure === "not_run") return "did not run";
  if (status === "running" || failure === "unfinished") return "was under way, and may have taken effect";
  return `${failure ? "failed" : "was done"}: ${brief(response)}`;
}

function brief(value: object | undefined): string {
  return shortenText(JSON.stringify(value ?? {}), VALUE_BYTES);
}
