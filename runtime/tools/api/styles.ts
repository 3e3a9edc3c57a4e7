// OpenAPI's ways to write a value as text. Each name and value is escaped before it is joined to another.

import { isRecord } from "../../values/json.js";
import { type ExactJson, exactJsonText } from "./arguments.js";
import { isJsonType } from "./media-types.js";
import type { ApiEncoding } from "./operation.js";

export type Pair = readonly [name: string, value: string];
type Escape = (text: string) => string;

const DELIMITERS: Readonly<Record<string, string>> = { spaceDelimited: " ", pipeDelimited: "|", tabDelimited: "\t" };

/** Leaves only the characters that mean nothing anywhere in a URL. */
export function percentEncoded(text: string): string {
  return encodeURIComponent(text.replace(/\p{Cs}/gu, "\ufffd")).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

export function unescaped(text: string): string {
  return text;
}

/** A value that no style can take apart is written as JSON. */
export function textOf(value: ExactJson, type = ""): string {
  if (isJsonType(type)) return exactJsonText(value);
  return typeof value === "string" ? value : value === null ? "" : exactJsonText(value);
}

/** The text of a value in a path or a header. */
export function styledText(name: string, value: ExactJson, encoding: ApiEncoding, encode: Escape): string {
  const { style = "simple", explode = false, type } = encoding;
  if (type !== undefined) return encode(textOf(value, type));
  if (style === "matrix") {
    const pairs = styledPairs(name, value, { explode }, encode);
    return pairs.map(([key, text]) => (text === "" ? `;${key}` : `;${key}=${text}`)).join("");
  }
  const items =
    explode && isRecord(value)
      ? styledPairs(name, value, { explode }, encode).map((pair) => pair.join("="))
      : itemsOf(value).map(encode);
  return style === "label" ? `.${items.join(explode ? "." : ",")}` : items.join(delimiterOf(style, encode));
}

/** The entries that a value gives in a query or a form. */
export function styledPairs(name: string, value: ExactJson, encoding: ApiEncoding, encode: Escape): Pair[] {
  const { style = "form", explode = style === "form", type } = encoding;
  const pair = (key: string, item: ExactJson): Pair => [encode(key), encode(textOf(item, type))];
  if (type !== undefined) return [pair(name, value)];
  if (style === "deepObject") return leavesOf(name, value).map(([key, leaf]) => pair(key, leaf));
  if (Array.isArray(value) && (explode || value.length === 0)) return value.map((item) => pair(name, item));
  if (explode && isRecord(value))
    return Object.entries(value).flatMap(([key, field]) => [field].flat().map((item) => pair(key, item)));
  return [[encode(name), itemsOf(value).map(encode).join(delimiterOf(style, encode))]];
}

function delimiterOf(style: string, encode: Escape): string {
  const delimiter = DELIMITERS[style];
  return delimiter === undefined ? "," : encode(delimiter);
}

function itemsOf(value: ExactJson): string[] {
  const items = Array.isArray(value) ? value : isRecord(value) ? Object.entries(value).flat() : [value];
  return items.map((item) => textOf(item));
}

/** OpenAPI defines one level. Servers that take more read `a[b][0]`. */
function leavesOf(name: string, value: ExactJson): [string, ExactJson][] {
  if (typeof value !== "object" || value === null) return [[name, value]];
  return Object.entries(value).flatMap(([key, item]) => leavesOf(`${name}[${key}]`, item));
}
