import type { Content, Part } from "../../core/content.js";
import type { Fields } from "./fields.js";

/** The base64 that the field `name` gave. Python clients send the URL-safe alphabet, which providers refuse. */
export function checkedBase64(data: string, fields: Fields, name: string): string {
  const digits = data.replace(/==?$/, "");
  if (/[^\w+/-]/.test(digits)) fields.refuse(name, "must be base64");
  const isStandard = data.length % 4 === 0 && !data.includes("-") && !data.includes("_");
  return isStandard ? data : Buffer.from(data, "base64").toString("base64");
}

/** The message that the field `name` gave. */
export function userMessage(parts: readonly Part[], fields: Fields, name: string): Content {
  // Providers refuse blank text, and a stored part would be sent again in every later turn.
  const said = parts.filter(({ text }) => text?.trim() !== "");
  if (said.length === 0) fields.refuse(name, "is empty");
  return { role: "user", parts: said };
}
