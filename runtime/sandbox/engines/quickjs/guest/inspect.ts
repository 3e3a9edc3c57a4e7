// Shows a value as Node's `console.log` does, but deeper, since a model cannot unfold what is left out.

import { natives } from "./natives.js";
import { framesOf } from "./stack.js";

const DEFAULT_DEPTH = 6;
const MAX_ITEMS = 100;
const LINE_WIDTH = 80;
const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\" };

export function inspect(value: unknown, depth = DEFAULT_DEPTH, ancestors: readonly object[] = []): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return describeFunction(value);
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (ancestors.includes(value)) return "[Circular]";
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
  if (value instanceof RegExp) return String(value);
  const kind: string = Object.getPrototypeOf(value)?.constructor?.name || tagOf(value);
  if (depth < 0) return `[${kind}]`;

  const inner = (item: unknown): string => inspect(item, depth - 1, [...ancestors, value]);
  const group = (open: string, parts: string[], close: string): string =>
    layOut(open, parts, close, LINE_WIDTH - 2 * ancestors.length);
  if (Array.isArray(value)) return group("[", firstOf(value, value.length, inner), "]");
  if (value instanceof Set) return group(`${kind}(${value.size}) {`, firstOf(value, value.size, inner), "}");
  if (value instanceof Map) {
    const entries = firstOf(value, value.size, ([key, item]) => `${inner(key)} => ${inner(item)}`);
    return group(`${kind}(${value.size}) {`, entries, "}");
  }
  if (ArrayBuffer.isView(value) && !(value instanceof DataView)) {
    const items = value as Uint8Array;
    return group(`${kind}(${items.length}) [`, firstOf(items, items.length, inner), "]");
  }
  if (value instanceof Promise) return group(`${kind} {`, contentOf(value, inner), "}");
  const fields = fieldsOf(value, inner);
  if (!(value instanceof Error)) return group(kind === "Object" ? "{" : `${kind} {`, fields, "}");
  const own = fields.filter((field) => !/^(name|message|stack|cause):/.test(field));
  const lines = [own.length > 0 ? group(`${value} {`, own, "}") : String(value), ...framesOf(value)];
  if (value.cause !== undefined) lines.push(`[cause]: ${inner(value.cause)}`);
  if (value instanceof AggregateError) lines.push(`[errors]: ${inner(value.errors)}`);
  return lines.join("\n");
}

function contentOf(promise: object, show: (item: unknown) => string): string[] {
  const state = natives.promiseState(promise);
  if (state <= 0) return ["<pending>"];
  const result = natives.promiseResult(promise);
  if (state === 2) return [`<rejected> ${show(result)}`];
  return result === undefined ? [] : [show(result)];
}

function tagOf(value: object): string {
  return (value as { [Symbol.toStringTag]?: string })[Symbol.toStringTag] ?? "[Object: null prototype]";
}

function quoted(text: string): string {
  const quote = ["'", '"', "`"].find((mark) => !text.includes(mark)) ?? "'";
  return quote + text.replace(/[\n\t\r\\]/g, (found) => ESCAPES[found] ?? "").replaceAll(quote, `\\${quote}`) + quote;
}

function describeFunction(value: { readonly name: string }): string {
  if (String(value).startsWith("class")) return `[class ${value.name || "(anonymous)"}]`;
  return `[${value.constructor.name}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
}

function firstOf<Item>(items: Iterable<Item>, count: number, show: (item: Item) => string): string[] {
  const shown: string[] = [];
  for (const item of items) if (shown.push(show(item)) === MAX_ITEMS) break;
  const more = count - shown.length;
  return more > 0 ? [...shown, `... ${more} more item${more > 1 ? "s" : ""}`] : shown;
}

/** It calls no getter, since printing must have no effects. */
function fieldsOf(value: object, show: (item: unknown) => string): string[] {
  return Object.keys(value).map((key) => {
    const field = Object.getOwnPropertyDescriptor(value, key);
    return `${/^[A-Za-z_]\w*$/.test(key) ? key : quoted(key)}: ${field?.get ? "[Getter]" : show(field?.value)}`;
  });
}

/** One line if the parts fit in it. Otherwise each has a line of its own, but short items of an array share theirs. */
function layOut(open: string, parts: readonly string[], close: string, width: number): string {
  if (parts.length === 0) return open + close;
  const line = `${open} ${parts.join(", ")} ${close}`;
  if (line.length <= width - 4 && !line.includes("\n")) return line;
  const lines: string[] = [];
  for (const part of parts) {
    const shared = `${lines.at(-1)}, ${part}`;
    const shares = close === "]" && lines.length > 0 && part.length <= 16 && shared.length <= width - 4;
    if (shares && !shared.includes("\n")) lines[lines.length - 1] = shared;
    else lines.push(part);
  }
  return `${open}\n  ${lines.join(",\n").replaceAll("\n", "\n  ")}\n${close}`;
}
