import type { JsonSchema } from "../../core/json-schema.js";
import { childSchemas } from "../../values/schema/refs.js";

const STRICT_KEYWORDS: ReadonlySet<string> = new Set([
  ...["type", "description", "enum", "anyOf", "$ref", "$defs", "items", "properties", "required"],
  ...["additionalProperties", "minimum", "maximum", "format", "minItems", "maxItems"],
]);

// Strict mode refuses a schema that is larger than this.
const MAX_DEPTH = 10;
const MAX_PROPERTIES = 5000;
const MAX_ENUM_VALUES = 1000;
const MAX_CHARACTERS = 120_000;
const LONG_ENUM = { values: 250, characters: 15_000 };

/**
 * Whether strict mode takes the schema as it is. One with optional fields is sent loose, and validated here:
 * made strict, the model would have to invent a value for each.
 */
export function isStrict(root: JsonSchema): boolean {
  const queue = [root, ...Object.values(root.$defs ?? {})].map((schema) => ({ schema, depth: 0 }));
  let [properties, values, characters] = [0, 0, Object.keys(root.$defs ?? {}).join("").length];
  for (const { schema, depth: outer } of queue) {
    if (!isStrictNode(schema)) return false;
    const depth = outer + (schema.properties || schema.items ? 1 : 0);
    const [names, options] = [Object.keys(schema.properties ?? {}), schema.enum ?? []];
    const optionCharacters = options.join("").length;
    if (depth > MAX_DEPTH || (options.length > LONG_ENUM.values && optionCharacters > LONG_ENUM.characters))
      return false;
    properties += names.length;
    values += options.length;
    characters += names.join("").length + optionCharacters;
    for (const child of childSchemas(schema)) queue.push({ schema: child, depth });
  }
  return !root.anyOf && properties <= MAX_PROPERTIES && values <= MAX_ENUM_VALUES && characters <= MAX_CHARACTERS;
}

function isStrictNode(schema: JsonSchema): boolean {
  const keywords = Object.keys(schema);
  const { type, properties, required = [], additionalProperties, $ref, anyOf, items, format = "date" } = schema;
  const closed =
    properties &&
    additionalProperties === false &&
    Object.keys(properties).length === required.length &&
    required.every((key) => Object.hasOwn(properties, key));
  const typed = $ref === undefined ? anyOf !== undefined || typeof type === "string" : keywords.length === 1;
  return (
    typed &&
    Boolean(closed || (type !== "object" && !properties)) &&
    (type !== "array" || items !== undefined) &&
    // Servers that speak this API differ in the other formats that they compile.
    format.startsWith("date") &&
    keywords.every((keyword) => STRICT_KEYWORDS.has(keyword))
  );
}

export function dataUrl({ mimeType, data }: { mimeType: string; data: string }): string {
  return `data:${mimeType};base64,${data}`;
}
