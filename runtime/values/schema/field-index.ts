import type { JsonSchema } from "../../core/json-schema.js";

/** What the validator asks of an object's `properties` for every value. It is worked out on first use. */
export interface FieldIndex {
  readonly byKey: ReadonlyMap<string, { readonly schema: JsonSchema; readonly isSimple: boolean }>;
  readonly withDefaults: readonly (readonly [string, JsonSchema])[];
}

const NO_FIELDS: FieldIndex = { byKey: new Map(), withDefaults: [] };
const indexes = new WeakMap<object, FieldIndex>();

export function fieldIndex(properties: JsonSchema["properties"]): FieldIndex {
  if (properties === undefined) return NO_FIELDS;
  const known = indexes.get(properties);
  if (known) return known;
  const fields = Object.entries(properties).filter(([, schema]) => schema !== undefined);
  const index = {
    byKey: new Map(fields.map(([key, schema]) => [key, { schema, isSimple: isSimple(schema) }])),
    withDefaults: fields.filter(([, schema]) => schema.default !== undefined),
  };
  indexes.set(properties, index);
  return index;
}

/** Whether a schema judges a value by its own keywords alone. */
export function isSimple(schema: JsonSchema | boolean): boolean {
  return typeof schema === "object" && schema.$ref === undefined && !hasBranches(schema);
}

export function hasBranches(schema: JsonSchema): boolean {
  return (schema.anyOf ?? schema.oneOf ?? schema.allOf ?? schema.not) !== undefined;
}
