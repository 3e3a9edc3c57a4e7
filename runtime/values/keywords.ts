import { AdkError } from "../core/error.js";
import type { JsonSchema } from "../core/json-schema.js";
import { childSchemas } from "./schema-refs.js";

const KNOWN: ReadonlySet<string> = new Set([
  ...["$schema", "title", "description", "examples", "default", "type", "enum", "anyOf", "$ref", "$defs"],
  ...["minimum", "maximum", "minLength", "maxLength", "pattern", "format", "items", "minItems", "maxItems"],
  ...["properties", "required", "additionalProperties", "minProperties", "maxProperties"],
]);

const checked = new WeakSet<JsonSchema>();

/** Refuses a hand-written schema that states a rule which the validator would not enforce. */
export function checkSchema(root: JsonSchema, what: string): void {
  if (checked.has(root)) return;
  const queue = [root, ...Object.values(root.$defs ?? {})];
  for (const schema of queue) {
    const { format } = schema;
    const unknown = Object.keys(schema).find((keyword) => !KNOWN.has(keyword));
    const problem =
      unknown ?? (format && format !== "date" && format !== "date-time" ? `format: ${format}` : undefined);
    if (problem)
      throw new AdkError("config", `the schema of ${what} uses "${problem}", which adk-gen does not enforce`);
    queue.push(...childSchemas(schema));
  }
  checked.add(root);
}
