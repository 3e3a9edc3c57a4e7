import { childSchemas, type JsonSchema } from "../../schema/json-schema.js";

const STRICT_KEYWORDS: ReadonlySet<string> = new Set([
  ...["type", "description", "enum", "anyOf", "$ref", "$defs", "items", "properties", "required"],
  ...["additionalProperties", "minimum", "maximum", "format", "minItems", "maxItems"],
]);

/**
 * Whether strict mode takes the schema as it is. One with optional fields is sent loose, and validated here:
 * made strict, the model would have to invent a value for each.
 */
export function isStrict(root: JsonSchema): boolean {
  const queue = [root, ...Object.values(root.$defs ?? {})];
  for (const schema of queue) {
    const keywords = Object.keys(schema);
    const { type, properties, required = [], additionalProperties, $ref, anyOf, items, format } = schema;
    const closed =
      properties && additionalProperties === false && Object.keys(properties).every((key) => required.includes(key));
    const typed = $ref === undefined ? anyOf !== undefined || typeof type === "string" : keywords.length === 1;
    const fits =
      typed && (type !== "object" || closed) && (type !== "array" || items) && (format ?? "date").startsWith("date");
    if (!fits || !keywords.every((keyword) => STRICT_KEYWORDS.has(keyword))) return false;
    queue.push(...childSchemas(schema));
  }
  return true;
}

export function dataUrl({ mimeType, data }: { mimeType: string; data: string }): string {
  return `data:${mimeType};base64,${data}`;
}
