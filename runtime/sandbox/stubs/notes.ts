import type { Json } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import type { Member } from "./dialect.js";

/** What is said, in every language, of the things that a sandbox itself defines. */
export const BUILT_IN_NOTES = {
  error: "A host function failed, took too long, or was denied approval.",
  search: "Returns the stubs of the host functions that best match some words.",
  openNamespace: "Its functions are known only at run time.",
} as const;

/** A schema's description, and the rules that a type cannot state. */
export function noteOn(schema: JsonSchema): string {
  const { format, minimum, maximum, pattern } = schema;
  const shortest = schema.minLength ?? schema.minItems ?? schema.minProperties;
  const longest = schema.maxLength ?? schema.maxItems ?? schema.maxProperties;
  const notes = [
    schema.description?.trim(),
    format === "date" && "An ISO date.",
    format === "date-time" && "An ISO date and time, with its offset.",
    minimum !== undefined && `At least ${minimum}.`,
    maximum !== undefined && `At most ${maximum}.`,
    shortest !== undefined && `Length at least ${shortest}.`,
    longest !== undefined && `Length at most ${longest}.`,
    pattern !== undefined && `Matches ${pattern}`,
  ];
  return notes.filter(Boolean).join(" ");
}

/** A member's note, for a place where the language has no syntax for its default. */
export function noteWithDefault(member: Member, literal: (value: Json) => string): string {
  return member.default === undefined ? member.note : `${member.note} Default: ${literal(member.default)}.`.trim();
}

/** Indents each line that is not empty. */
export function indent(text: string, by: string): string {
  return text.replace(/(?<=^|\n)(?=[^\n])/g, by);
}
