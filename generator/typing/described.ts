import type { JsonSchema, JsonType } from "../../runtime/core/json-schema.js";
import { getOwn } from "../../runtime/values/json.js";
import { refName } from "../../runtime/values/schema/refs.js";
import type { Field, Type } from "../ir.js";

type Definitions = Readonly<Record<string, JsonSchema>> | undefined;

/** A value whose type is not stated. It is checked only at run time, so it fits anywhere. */
export const ANY: Type = { kind: "json" };

/** The same schema gives the same type, by which a walk over recursive types knows where it has been. */
const known = new WeakMap<JsonSchema, Type>();

/** The type of a value that an API's document describes. Each level is read when a check comes to it. */
export function describedType(schema: JsonSchema | undefined, definitions: Definitions): Type {
  if (!schema) return ANY;
  let read: Type | undefined;
  const type: Type = known.get(schema) ?? { kind: "json", described: () => (read ??= typeOf(schema, definitions)) };
  known.set(schema, type);
  return type;
}

/** Lists the fields of an object schema. */
export function describedFields({ properties = {}, required = [] }: JsonSchema, definitions: Definitions): Field[] {
  return Object.entries(properties).map(([name, schema]) => {
    return { name, type: describedType(schema, definitions), optional: !required.includes(name), at: [] };
  });
}

function typeOf(schema: JsonSchema, definitions: Definitions): Type {
  const { $ref, type, properties, anyOf, oneOf, allOf } = schema;
  // Of an intersection, a path may lead into any part.
  const parts = [
    ...($ref === undefined ? [] : [getOwn(definitions, refName($ref))]),
    ...(anyOf ?? oneOf ?? []),
    ...(allOf ?? []),
  ];
  const members = parts.map((part) => describedType(part, definitions));
  const values = schema.enum?.filter((value) => typeof value !== "object");
  if (values?.length) return { kind: "enum", values };
  const kinds = members.length > 0 && !properties ? [] : [type ?? (properties ? "object" : [])].flat();
  members.push(...kinds.map((kind) => plainType(kind, schema, definitions)));
  return members.length > 0 ? { kind: "union", members } : ANY;
}

function plainType(kind: JsonType, schema: JsonSchema, definitions: Definitions): Type {
  if (kind === "array") return { kind: "list", item: describedType(schema.items, definitions) };
  if (kind !== "object") return { kind };
  const { properties = {}, additionalProperties: others } = schema;
  if (Object.keys(properties).length > 0 && !others) return { kind, fields: describedFields(schema, definitions) };
  const isPlainMap = typeof others === "object" && Object.keys(properties).length === 0;
  return { kind: "map", value: isPlainMap ? describedType(others, definitions) : ANY };
}
