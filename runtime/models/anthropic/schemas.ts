import type { JsonSchema } from "../../core/json-schema.js";
import { choicesIn, valuesOf } from "../../values/schema/merge.js";
import { objectRoot } from "../../values/schema/object-root.js";
import { childSchemas, targetOf } from "../../values/schema/refs.js";

// The API compiles an output schema to a grammar, and refuses one that grows too large.
const MAX_OPTIONAL_PROPERTIES = 24;
const MAX_UNIONS = 16;
/** A schema that nests further is not walked, since that could fill the stack. */
const MAX_NESTING = 200;

/** Whether structured output can express the schema. It has no recursion, maps, intersections or untyped values. */
export function fitsOutputFormat(root: JsonSchema): boolean {
  let optional = 0;
  let unions = 0;
  const entered = new Set<JsonSchema>();
  const fitting = new Set<JsonSchema>();
  const fits = (schema: JsonSchema | undefined): boolean => {
    if (schema && fitting.has(schema)) return true;
    if (!schema || entered.has(schema) || entered.size - fitting.size > MAX_NESTING) return false;
    entered.add(schema);
    const { $ref, type, items, properties = {}, required = [], additionalProperties } = schema;
    const choices = choicesIn(schema);
    // The SDK would drop the fields that stand beside a union or a reference.
    if (schema.allOf || schema.not || ((choices || $ref !== undefined) && schema.properties)) return false;
    const types = [type ?? []].flat();
    optional += Object.keys(properties).length - required.length;
    if (choices || types.length > 1) unions++;
    const expressible =
      $ref !== undefined
        ? fits(targetOf($ref, root))
        : Boolean(type ?? choices ?? valuesOf(schema)?.every((value) => typeof value !== "object" || value === null)) &&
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

/** A tool's schema must say that it is an object. */
export function inputSchema(parameters: JsonSchema): JsonSchema {
  return { ...objectRoot(parameters), type: "object" };
}
