import { AdkError } from "../../core/error.js";
import type { JsonSchema } from "../../core/json-schema.js";
import { isLiteralObject } from "../json.js";
import { FORMATS } from "./formats.js";
import { childSchemas, targetOf } from "./refs.js";

/** These say nothing that a value could break. Nor does a keyword that starts with `x-`. */
const ANNOTATIONS: ReadonlySet<string> = new Set([
  ...["$schema", "$comment", "title", "description", "examples", "deprecated", "readOnly", "writeOnly"],
  ...["contentEncoding", "contentMediaType"],
]);

const ENFORCED: ReadonlySet<string> = new Set([
  ...["default", "type", "enum", "const", "anyOf", "oneOf", "allOf", "not", "$ref", "$defs"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ...["minLength", "maxLength", "pattern", "format", "items", "minItems", "maxItems", "uniqueItems"],
  ...["properties", "required", "additionalProperties", "minProperties", "maxProperties"],
]);

export function isAnnotation(keyword: string): boolean {
  return ANNOTATIONS.has(keyword) || keyword.startsWith("x-");
}

export function isEnforced(keyword: string): boolean {
  return ENFORCED.has(keyword);
}

const checked = new WeakSet<JsonSchema>();

/** Refuses a hand-written schema that states a rule which the validator would not enforce. */
export function checkSchema(root: JsonSchema, what: string): JsonSchema {
  if (checked.has(root)) return root;
  const queue = new Set([root, ...Object.values(root.$defs ?? {})]);
  for (const schema of queue) {
    if ([schema, ...Object.values(schema)].some(isLibrarySchema)) {
      const cure = "make the whole of it with that library, such as z.object({ … })";
      throw new AdkError("config", `the schema of ${what} is a plain object that holds a library's schemas; ${cure}`);
    }
    const problem = unenforced(schema, root);
    if (problem)
      throw new AdkError("config", `the schema of ${what} uses "${problem}", which adk-gen does not enforce`);
    for (const child of childSchemas(schema)) queue.add(child);
  }
  checked.add(root);
  return root;
}

/** What `z.toJSONSchema` returns is plain JSON Schema, though it has the same mark as a hidden key. */
function isLibrarySchema(value: unknown): boolean {
  return isLiteralObject(value) ? Object.keys(value).includes("~standard") : "~standard" in Object(value);
}

function unenforced(schema: JsonSchema, root: JsonSchema): string | undefined {
  const { format, $ref, multipleOf, exclusiveMinimum, exclusiveMaximum } = schema;
  if (format && !Object.hasOwn(FORMATS, format)) return `format: ${format}`;
  if ($ref !== undefined && targetOf($ref, root) === undefined) return `$ref: ${$ref}`;
  if (multipleOf !== undefined && !(multipleOf > 0 && Number.isFinite(multipleOf))) return `multipleOf: ${multipleOf}`;
  // Older drafts give these two as flags.
  if (typeof exclusiveMinimum === "boolean") return `exclusiveMinimum: ${exclusiveMinimum}`;
  if (typeof exclusiveMaximum === "boolean") return `exclusiveMaximum: ${exclusiveMaximum}`;
  return Object.keys(schema).find((keyword) => !isEnforced(keyword) && !isAnnotation(keyword));
}
