import { essenceOf } from "../../values/media.js";

export const JSON_TYPE = "application/json";
export const FORM_TYPE = "application/x-www-form-urlencoded";
export const MULTIPART_TYPE = "multipart/form-data";

export function isJsonType(mediaType: string): boolean {
  return /[/+]json$/.test(essenceOf(mediaType));
}

/** Whether what has this type is text. An Office file has `xml` in its type, and is not. */
export function isTextual(mediaType: string): boolean {
  return /^text\/|[/+](x-)?((nd)?json(l|-seq)?|xml|yaml|javascript|graphql|jwt|www-form-urlencoded)$/.test(
    essenceOf(mediaType),
  );
}
