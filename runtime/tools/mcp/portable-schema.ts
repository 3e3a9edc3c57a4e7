import { unescape as unescapeUrl } from "node:querystring";
import { isTypeName, type JsonSchema } from "../../core/json-schema.js";
import { compact, getOwn, isRecord } from "../../values/json.js";
import { ruleText, withRules } from "../../values/schema/merge.js";
import { refTo } from "../../values/schema/refs.js";

type Source = Readonly<Record<string, unknown>>;

const BOUNDS = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];
/** These say nothing about a value, or are followed where they are referred to. */
const IGNORED = /^(\$.*|definitions|x-.*)$/;

/**
 * A server's schema, in any draft, as the part of JSON Schema that every provider takes: one tool with a keyword that a
 * provider refuses would fail every request. It admits all that the original does. What it cannot express, the model
 * reads in the description.
 */
export function portableSchema(root: Source): JsonSchema {
  const names = new Map<Source, string>();
  const taken = new Set<string>();

  function define(target: Source, hint: string): string {
    let name = names.get(target) ?? hint.replace(/\W/g, "_");
    if (!names.has(target)) while (name === "" || taken.has(name)) name += `_${names.size}`;
    names.set(target, name);
    taken.add(name);
    return refTo(name);
  }

  function convert(source: unknown): JsonSchema {
    if (!isRecord(source)) return {};
    // Merging opens references, so it is done once, in a definition, where a cycle can close.
    if (Array.isArray(source.allOf)) return { $ref: define(source, "Merged") };
    const { $ref, type, nullable, anyOf, oneOf, properties, required, additionalProperties, ...others } = source;
    const { items, prefixItems, additionalItems, enum: values, const: only, description, ...rest } = others;
    const target = resolve(root, $ref);
    const choices = anyOf ?? oneOf;
    const types = [...new Set([type, type && nullable === true && "null"].flat().filter(isTypeName))];
    const tuple = [prefixItems, items].find(Array.isArray);
    const keywords = Object.entries({ ...rest, "items in order": tuple }).filter(
      ([key, value]) => value !== undefined && !IGNORED.test(key),
    );
    const fields = isRecord(properties) ? Object.entries(properties).filter(([, field]) => field !== false) : undefined;
    return compact<JsonSchema>({
      $ref: target && define(target, String($ref).replace(/.*[/#]/s, "") || "Root"),
      type: (types.length > 1 ? types : types[0]) as JsonSchema["type"],
      description: noted(
        description,
        keywords.filter((keyword) => !isPortable(keyword)),
      ),
      ...Object.fromEntries(keywords.filter(isPortable)),
      enum: only === undefined ? (listOf(values) as JsonSchema["enum"]) : [only as string],
      anyOf: listOf(choices)?.map(convert),
      // OpenAI refuses an array without `items`.
      items: types.includes("array") || items ? convert(tuple ? itemOf(source, tuple) : items) : undefined,
      properties: fields && Object.fromEntries(fields.map(([key, field]) => [key, convert(field)])),
      required: Array.isArray(required) ? [...new Set(required.map(String))] : undefined,
      additionalProperties:
        rest.patternProperties || additionalProperties === undefined
          ? undefined
          : typeof additionalProperties === "boolean"
            ? additionalProperties
            : convert(additionalProperties),
    });
  }

  const schema = convert(withoutRootChoices(root));
  const definitions: [string, JsonSchema][] = [];
  for (const [source, name] of names) definitions.push([name, convert(source.allOf ? merged(source, root) : source)]);
  return definitions.length === 0 ? schema : { ...schema, $defs: Object.fromEntries(definitions) };
}

function isPortable([keyword, value]: [string, unknown]): boolean {
  if (keyword === "format") return value === "date" || value === "date-time";
  if (keyword === "title") return typeof value === "string";
  return keyword === "default" || (BOUNDS.includes(keyword) && typeof value === "number");
}

function noted(description: unknown, notes: readonly [string, unknown][]): string | undefined {
  const text = typeof description === "string" ? description : undefined;
  return withRules(
    text,
    notes.map(([keyword, value]) => ruleText(keyword, value)),
  );
}

function listOf(value: unknown): unknown[] | undefined {
  return Array.isArray(value) && value.length > 0 ? value : undefined;
}

/** What any one item of a tuple may be. */
function itemOf({ items, additionalItems, maxItems }: Source, tuple: readonly unknown[]): Source {
  const further = Number(maxItems) <= tuple.length ? false : items === tuple ? additionalItems : items;
  return further === false || isRecord(further) ? anyOfDistinct([...tuple, further]) : {};
}

function anyOfDistinct(schemas: readonly unknown[]): Source {
  const distinct = new Map(schemas.filter((schema) => schema !== false).map((each) => [JSON.stringify(each), each]));
  const [first] = distinct.values();
  return distinct.size === 1 && isRecord(first) ? first : { anyOf: [...distinct.values()] };
}

/** Follows a pointer into the schema itself. Any other reference stands for any value. */
function resolve(root: Source, ref: unknown): Source | undefined {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  let target: unknown = root;
  for (const step of unescapeUrl(ref).split("/").slice(1))
    target = getOwn(Object(target), step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return isRecord(target) ? target : undefined;
}

/** One schema for `source`, its `$ref` and its `allOf`. Where they differ, the outermost wins. */
function merged(source: Source, root: Source): Source {
  const members = new Set([source]);
  for (const { $ref, allOf } of members)
    for (const member of [resolve(root, $ref), ...(listOf(allOf) ?? [])]) if (isRecord(member)) members.add(member);
  const layers = [...members].reverse();
  const { $ref, allOf, ...whole }: Source = Object.fromEntries(layers.flatMap(Object.entries));
  const fields = layers.flatMap(fieldsOf);
  const required = layers.flatMap((layer) => listOf(layer.required) ?? []);
  return {
    ...whole,
    ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
    ...(required.length > 0 && { required }),
  };
}

/** No provider takes a choice at the root, so it gets every branch's properties, and a note of what each requires. */
function withoutRootChoices(root: Source): Source {
  const { anyOf, oneOf, enum: values, const: only, nullable, ...whole } = merged(root, root);
  const branches = listOf(anyOf ?? oneOf)?.map((branch) => merged(Object(branch), root)) ?? [];
  const options = new Map<string, unknown[]>();
  for (const [key, field] of branches.flatMap(fieldsOf)) options.set(key, [...(options.get(key) ?? []), field]);
  const fields = [...options].map(([key, schemas]) => [key, anyOfDistinct(schemas)]);
  const needs = branches.map(({ required }) => required ?? []);
  return {
    ...whole,
    type: "object",
    properties: Object.fromEntries([...fields, ...fieldsOf(whole)]),
    ...(needs.flat().length > 0 && { "requires one of these sets": needs }),
  };
}

function fieldsOf({ properties }: Source): [string, unknown][] {
  return isRecord(properties) ? Object.entries(properties) : [];
}
