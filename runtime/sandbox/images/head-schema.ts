// The words in which the schemas of a stored image's head are written.

import type { JsonSchema } from "../../core/json-schema.js";

export const COUNT: JsonSchema = { type: "integer", minimum: 0, maximum: Number.MAX_SAFE_INTEGER };

type Properties = Readonly<Record<string, JsonSchema>>;

export function objectOf(required: Properties, optional: Properties = {}): JsonSchema {
  const properties = { ...required, ...optional };
  return { type: "object", properties, required: Object.keys(required), additionalProperties: false };
}

export function listOf(items: JsonSchema): JsonSchema {
  return { type: "array", items };
}
