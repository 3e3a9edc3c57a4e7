import type { Json } from "../../core/json.js";
import type { JsonSchema, StringFormat } from "../../core/json-schema.js";
import { compact, getOwn } from "../../values/json.js";
import { FORMATS } from "../../values/schema/formats.js";
import { isAnnotation } from "../../values/schema/keywords.js";
import type { Member } from "./dialect.js";

/** What is said, in every language, of the things that a sandbox itself defines. */
export const BUILT_IN_NOTES = {
  error: "A host function failed, took too long, or was denied approval.",
  search: "Returns the stubs of the host functions that best match some words.",
  openNamespace: "Its functions are known only at run time.",
} as const;

/** A schema's description, and the rules that a type cannot state. */
export function noteOn(schema: JsonSchema): string {
  const { format, minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, not, pattern } = schema;
  const shortest = schema.minLength ?? schema.minItems ?? schema.minProperties;
  const longest = schema.maxLength ?? schema.maxItems ?? schema.maxProperties;
  const notes = [
    schema.description?.trim(),
    schema.deprecated && "Deprecated.",
    format && noteOnFormat(format),
    minimum !== undefined && `At least ${minimum}.`,
    maximum !== undefined && `At most ${maximum}.`,
    exclusiveMinimum !== undefined && `More than ${exclusiveMinimum}.`,
    exclusiveMaximum !== undefined && `Less than ${exclusiveMaximum}.`,
    multipleOf !== undefined && `A multiple of ${multipleOf}.`,
    shortest !== undefined && `Length at least ${shortest}.`,
    longest !== undefined && `Length at most ${longest}.`,
    schema.uniqueItems && "No item twice.",
    not && `Must not fit ${JSON.stringify(not)}.`,
    noteOnNeeds(schema.anyOf, "at least"),
    noteOnNeeds(schema.oneOf, "exactly"),
    pattern !== undefined && `Matches ${pattern}`,
  ];
  return notes.filter(Boolean).join(" ");
}

/** A record's description, and the rules across its fields. */
export function noteOnRecord({ description, anyOf, oneOf, not }: JsonSchema): string {
  return noteOn(compact<JsonSchema>({ description, anyOf, oneOf, not }));
}

function noteOnFormat(name: StringFormat): string | undefined {
  if (name === "date") return "An ISO date.";
  if (name === "date-time") return "An ISO date and time, with its offset.";
  const format = getOwn(FORMATS, name);
  return format && `A${format.noun.slice(1)}, such as ${format.example}.`;
}

/** Whether a union only says which fields must be given, and so adds nothing to a type. */
export function isOnlyNeeds(choices: readonly JsonSchema[]): boolean {
  return choices.every(
    (choice) =>
      Object.keys(choice)
        .filter((key) => !isAnnotation(key))
        .join() === "required",
  );
}

function noteOnNeeds(choices: readonly JsonSchema[] | undefined, count: string): string | undefined {
  if (!choices || !isOnlyNeeds(choices)) return undefined;
  return `Give ${count} one of: ${choices.map(({ required = [] }) => required.join(" and ")).join("; ")}.`;
}

/** A member's note, for a place where the language has no syntax for its default. */
export function noteWithDefault(member: Member, literal: (value: Json) => string): string {
  return member.default === undefined ? member.note : `${member.note} Default: ${literal(member.default)}.`.trim();
}

/** Indents each line that is not empty. */
export function indent(text: string, by: string): string {
  return text.replace(/(?<=^|\n)(?=[^\n])/g, by);
}
