import type { Json, JsonObject } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import { getOwn, isRecord, setOwn } from "../json.js";
import { choicesIn } from "./merge.js";
import { targetOf } from "./refs.js";
import { validate } from "./validate.js";

/** The value without the fields, at any depth, that the schema has no room for. All else is left for validation to judge. */
export function declaredFieldsOf(schema: JsonSchema, value: Json): Json {
  return validate(schema, value).ok ? value : narrow(schema, value, schema);
}

function narrow(schema: JsonSchema, value: Json, root: JsonSchema): Json {
  if (typeof value !== "object" || value === null) return value;
  const { $ref, items, properties, additionalProperties = true } = schema;
  const members = choicesIn(schema);
  if ($ref !== undefined) return narrow(targetOf($ref, root) ?? {}, value, root);
  if (members) return narrowToMember(members, value, root);
  if (!isRecord(value)) return items ? value.map((item) => narrow(items, item, root)) : value;
  const kept: JsonObject = {};
  for (const [key, field] of Object.entries(value)) {
    const declared = getOwn(properties, key) ?? additionalProperties;
    if (declared !== false) setOwn(kept, key, declared === true ? field : narrow(declared, field, root));
  }
  return kept;
}

/** Of the members that the value then fits, the one that keeps the most of it. */
function narrowToMember(members: readonly JsonSchema[], value: Json, root: JsonSchema): Json {
  const fitting = members.flatMap((member) => {
    const narrowed = narrow(member, value, root);
    return validate({ ...member, $defs: root.$defs ?? {} }, narrowed).ok ? [narrowed] : [];
  });
  const size = (one: Json): number => JSON.stringify(one).length;
  return fitting.sort((left, right) => size(right) - size(left))[0] ?? value;
}
