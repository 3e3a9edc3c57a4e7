import type { Json } from "../core/json.js";

/** A value as a model or a person reads it: text as it is, and all else as JSON. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
