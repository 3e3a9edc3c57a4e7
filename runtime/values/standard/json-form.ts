import { messageOf } from "../../core/error.js";
import type { Json } from "../../core/json.js";
import { type Validated, validate } from "../schema/validate.js";

/** A parsed value as the log holds it: as `JSON.stringify` writes it, with a bigint as text, a Set as a list and a Map as an object. */
export function jsonFormOf(value: unknown): Validated {
  try {
    return validate({}, JSON.parse(JSON.stringify(value ?? null, written)));
  } catch (error) {
    return { ok: false, problem: `it cannot be written as JSON (${messageOf(error)})` };
  }
}

function written(_: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Map) return Object.fromEntries(value);
  // `JSON.stringify` would give null, or nothing, in silence.
  if (typeof value === "function" || value instanceof Promise) throw new TypeError("it holds a function or a promise");
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`it holds ${value}`);
  return value;
}

/** A run's `output` as the log holds it, for a protocol to send. */
export function outputAsJson(output: unknown): Json | undefined {
  const form = output === undefined ? undefined : jsonFormOf(output);
  return form?.ok ? form.value : undefined;
}
