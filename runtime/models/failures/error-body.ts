import { isRecord, parseJson } from "../../values/json.js";
import { KEPT_CHARACTERS } from "./failure.js";

const REASON_KEYS = ["error", "errors", "message", "msg", "detail", "error_message", "title"];
const LABEL_KEYS = ["code", "type", "status", "status_code", "error_code", "reason"];
const MAX_DEPTH = 8;

/** What a server says of a failure, whatever the shape of its body. */
export interface ErrorBody {
  /** The server's own words. */
  readonly reason: string;
  /** The codes and types that it gives, outermost first. */
  readonly labels: readonly string[];
}

/** Reads a body that is text, JSON, a list of errors, or another server's body quoted inside a gateway's. */
export function readErrorBody(body: unknown): ErrorBody {
  const labels: string[] = [];
  const read = (value: unknown, depth: number): string => {
    if (depth > MAX_DEPTH) return "";
    const inner = (child: unknown): string => read(child, depth + 1);
    if (typeof value === "string") return (/^\s*[[{"]/.test(value) && inner(parseJson(value))) || value.trim();
    if (Array.isArray(value)) return value.map(inner).filter(Boolean).join("; ");
    if (!isRecord(value)) return "";
    for (const key of LABEL_KEYS) if (/^(string|number)$/.test(typeof value[key])) labels.push(String(value[key]));
    // A validator says where the fault is in `loc`, OpenRouter quotes its provider, and Groq quotes the model.
    const { loc, metadata, failed_generation: generated } = value;
    const words = [
      Array.isArray(loc) && loc.join("."),
      ...REASON_KEYS.map((key) => inner(value[key])),
      isRecord(metadata) && inner(metadata.raw),
      typeof generated === "string" && generated,
    ];
    return [...new Set(words.filter(Boolean))].join(": ");
  };
  const reason = read(body, 0) || (typeof body === "object" ? JSON.stringify(body) : "") || "no reason was given";
  return { reason: reason.slice(0, KEPT_CHARACTERS), labels };
}
