import type { JsonSchema } from "../../runtime/core/json-schema.js";

export const TEXT: JsonSchema = { type: "string" };

export function ref(name: string): JsonSchema {
  return { $ref: `#/$defs/${name}` };
}

/** An object that needs all of these fields. */
export function record(properties: Record<string, JsonSchema>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties) };
}

/** Inheritance as OpenAPI documents write it: the base lists its subtypes, and each subtype extends the base. */
export const PETS: Record<string, JsonSchema> = {
  Pet: { ...record({ name: TEXT, kind: TEXT }), oneOf: [ref("Cat"), ref("Dog")] },
  Cat: {
    allOf: [
      ref("Pet"),
      record({ kind: { const: "cat" }, lives: { allOf: [{ type: "integer" }, { exclusiveMinimum: 0 }] } }),
    ],
  },
  Dog: {
    allOf: [
      ref("Pet"),
      record({ kind: { const: "dog" }, tricks: { type: "array", items: TEXT, uniqueItems: true } }),
      { properties: { pup: { allOf: [ref("Dog"), record({ chip: { ...TEXT, format: "uuid" } })] } } },
    ],
  },
};

/** Types that extend one base, and that all reach each other through unions and intersections. */
export function tangle(count: number): Record<string, JsonSchema> {
  const near = (index: number): JsonSchema => ref(`T${index % count}`);
  const types = Array.from({ length: count }, (_, index) => {
    const fields = {
      next: near(index + 1),
      either: { oneOf: [TEXT, near(index * 7), near(index * 13)] },
      both: { allOf: [near(index + 2), near(index + 3)] },
    };
    return [`T${index}`, { allOf: [ref("Entity"), record(fields)] }];
  });
  return { Entity: record({ id: TEXT }), ...Object.fromEntries(types) };
}
