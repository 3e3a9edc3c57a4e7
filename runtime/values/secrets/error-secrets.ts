import { inspect } from "node:util";
import { isAdkError, messageOf } from "../../core/error.js";
import { hideSecrets } from "./redaction.js";

/** Deeper than the console prints. */
const PRINTED = { depth: 4, maxStringLength: null, breakLength: Infinity };
/** A line of a stack names code and quotes no value, though a local may hold the name of its folder. */
const FRAME = /(^ {4}at .*:\d+:\d+\)?$)/m;

/**
 * What was thrown, such that printing it shows none of these texts. An error is changed in place, and so keeps its class
 * and its marks. Any other value may be in use elsewhere, so one that holds a secret gives way to its printed form.
 */
export function withoutSecrets(thrown: unknown, secrets: readonly string[]): unknown {
  if (secrets.length === 0) return thrown;
  const cleaned = new Set<Error>();

  function clean(value: unknown): unknown {
    if (typeof value === "string") return hideSecrets(value, secrets);
    if (value instanceof Error && !Object.isSealed(value)) return cleanError(value);
    const printed = inspect(value, PRINTED);
    const hidden = hideSecrets(printed, secrets);
    if (hidden === printed) return value;
    return value instanceof Error ? new Error(hideSecrets(value.message, secrets)) : hidden;
  }

  function cleanError(error: Error): Error {
    if (cleaned.has(error)) return error;
    cleaned.add(error);
    // The runtime acts on the `kind` and the `code` of its own errors, which quote nothing.
    const fields = isAdkError(error) ? [] : Object.keys(error);
    for (const key of new Set(["stack", "message", "cause", "errors", ...fields])) {
      const old: unknown = Reflect.get(error, key);
      const value = cleanField(key, old);
      if (Object.is(value, old)) continue;
      // A field such as an HTTP client's `request` is left for code to read, and only kept from being printed.
      const isDetail = typeof old === "object" && key !== "cause" && key !== "errors";
      Reflect.defineProperty(error, key, isDetail ? { enumerable: false } : { value, writable: true });
    }
    return error;
  }

  function cleanField(key: string, value: unknown): unknown {
    if (key === "stack" && typeof value === "string") {
      const pieces = value.split(FRAME);
      return pieces.map((piece, index) => (index % 2 === 1 ? piece : clean(piece))).join("");
    }
    if (key !== "errors" || !Array.isArray(value)) return clean(value);
    const items = value.map(clean);
    return items.every((item, index) => item === value[index]) ? value : items;
  }

  try {
    return clean(thrown);
  } catch {
    // A getter of the error has thrown, so only its words can be vouched for.
    return new Error(hideSecrets(messageOf(thrown), secrets));
  }
}
