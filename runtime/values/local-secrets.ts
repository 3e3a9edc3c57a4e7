import type { Locals } from "../core/context.js";
import { isCredentialName, partsOf } from "./credentials.js";
import { isLiteralObject } from "./json.js";

/** A shorter text occurs in ordinary messages by chance. */
const SHORTEST = 8;
/** A word or a few, such as a role or a time zone, which a message may well use for its own ends. */
const PLAIN_WORDS = /^[\p{L} _/-]{0,19}$/u;
const MOST_LEVELS = 3;

/** The texts that no error may quote, from the locals and the plain objects among them. No getter is run. */
export function secretsIn(locals: Locals, levels = MOST_LEVELS): string[] {
  return Object.entries(Object.getOwnPropertyDescriptors(locals)).flatMap(([key, { value }]) => {
    if (typeof value === "string") return secretsOf(key, value.trim());
    return levels > 1 && isLiteralObject(value) ? secretsIn(value, levels - 1) : [];
  });
}

function secretsOf(key: string, text: string): string[] {
  return [...new Set([text, ...partsOf(key, text)])].filter(
    (part) => part.length >= SHORTEST && (isCredentialName(key) || !PLAIN_WORDS.test(part)),
  );
}
