import type { Json } from "../core/json.js";
import { getOwn, isRecord } from "./json.js";

// Compiling the Unicode classes takes a millisecond, so these are patterns and not expressions.
const KEY_PATTERN = String.raw`(?:(?:user|app|temp):)?[\p{L}_][\p{L}\p{M}\p{N}_]*`;
export const PATH_PATTERN: string = String.raw`${KEY_PATTERN}(?:\.[\p{L}_][\p{L}\p{M}\p{N}_-]*)*`;

/** A state key with fields after it, such as `order.customer.name`. */
export interface StatePath {
  readonly key: string;
  readonly fields: readonly string[];
}

export function isStateKey(text: string): boolean {
  return new RegExp(`^${KEY_PATTERN}$`, "u").test(text);
}

export function parsePath(text: string): StatePath | undefined {
  return new RegExp(`^${PATH_PATTERN}$`, "u").test(text) ? splitPath(text) : undefined;
}

/** Takes apart a text that is known to be a path. */
export function splitPath(text: string): StatePath {
  const [key = "", ...fields] = text.split(".");
  return { key, fields };
}

export function pathText({ key, fields }: StatePath): string {
  return [key, ...fields].join(".");
}

/** The value at these fields, or `undefined` if one of them is missing. */
export function valueAt(value: Json | undefined, fields: readonly string[]): Json | undefined {
  return fields.reduce((holder, field) => (isRecord(holder) ? getOwn<Json>(holder, field) : undefined), value);
}
