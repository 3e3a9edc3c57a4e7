import type { JsonSchema } from "../../core/json-schema.js";
import { getOwn } from "../../values/json.js";
import { childSchemas, refName } from "../../values/schema-refs.js";

// The API compiles an output schema to a grammar, and refuses one that grows too large.
const MAX_OPTIONAL_PROPERTIES = 24;
const MAX_UNIONS = 16;

/** Whether structured output can express the schema. It has no recursion, no maps and no untyped values. */
export function fitsOutputFormat(root: JsonSchema): boolean {
  let optional = 0;
  let unions = 0;
  const entered = new Set<JsonSchema>();
  const fitting = new Set<JsonSchema>();
  const fits = (schema: JsonSchema | undefined): boolean => {
    if (schema && fitting.has(schema)) return true;
    if (!schema || entered.has(schema)) return false;
    entered.add(schema);
    const { $ref, type, anyOf, items, properties = {}, required = [], additionalProperties } = schema;
    const types = [type ?? []].flat();
    optional += Object.keys(properties).length - required.length;
    if (anyOf || types.length > 1) unions++;
    const expressible =
      $ref !== undefined
        ? fits(getOwn(root.$defs, refName($ref)))
        : Boolean(type ?? anyOf ?? schema.enum?.every((value) => typeof value !== "object" || value === null)) &&
          (!types.includes("object") || additionalProperties === false) &&
          (!types.includes("array") || (type === "array" && items !== undefined));
    if (!expressible || !childSchemas(schema).every(fits)) return false;
    fitting.add(schema);
    return true;
  };
  return (
    [root, ...Object.values(root.$defs ?? {})].every(fits) &&
    optional <= MAX_OPTIONAL_PROPERTIES &&
    unions <= MAX_UNIONS
  );
}

/** A tool's schema must be an object with no union at its root, so the model reads such a union in the description. */
export function inputSchema({ anyOf, ...root }: JsonSchema): JsonSchema {
  const union = anyOf && { description: `${root.description ?? ""} (anyOf: ${JSON.stringify(anyOf)})`.trimStart() };
  return { ...root, ...union, type: "object" };
}
