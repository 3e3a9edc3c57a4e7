import type { JsonSchema } from "../../core/json-schema.js";
import { compact, getOwn } from "../../values/json.js";
import { choicesIn, opened, ruleText, valuesOf, withRules } from "../../values/schema/merge.js";
import { childSchemas, mapChildren, mapSchemas, withNamedRoot } from "../../values/schema/refs.js";
import { cyclesThrough } from "./cycles.js";
import { withTakenKeywords } from "./keywords.js";

const converted = new WeakMap<JsonSchema, JsonSchema>();
const responses = new WeakMap<JsonSchema, JsonSchema>();

/** The schema as Gemini takes it: no `$ref` has siblings, and every cycle passes through an optional property. */
export function geminiSchema(schema: JsonSchema): JsonSchema {
  const result = converted.get(schema) ?? withOptionalCycles(withTakenKeywords(withNamedRoot(schema)));
  converted.set(schema, result);
  return result;
}

function withOptionalCycles({ $defs, ...root }: JsonSchema): JsonSchema {
  const leadsBack = cyclesThrough($defs, childSchemas);
  const leadsStraightBack = cyclesThrough($defs, (schema) => childSchemas({ ...schema, properties: {} }));
  const convert = (schema: JsonSchema, owner: string | undefined): JsonSchema => {
    const { $ref, properties, required, description, ...others } = schema;
    const loosened = required?.filter((key) => leadsBack(owner, getOwn(properties, key))) ?? [];
    const beside = compact<JsonSchema>({
      ...mapChildren(others, (child) => convert(child, owner)),
      description: withRules(description, loosened.length > 0 ? [ruleText("also required", loosened)] : []),
      // Below a property the cycle is already optional.
      properties: properties && mapSchemas(properties, (child) => convert(child, undefined)),
      required: required?.filter((key) => !loosened.includes(key)),
    });
    // A cycle with no property in it cannot be made optional, so it is cut, and any value stands there.
    if ($ref === undefined || leadsStraightBack(owner, { $ref })) return beside;
    return Object.keys(beside).length === 0 ? { $ref } : { anyOf: [{ $ref }], ...beside };
  };
  return { ...convert(root, undefined), ...($defs && { $defs: mapSchemas($defs, convert) }) };
}

/** The schema of a call's `response`, where a result that is no object is held in `{ result }`. */
export function responseSchema(response: JsonSchema): JsonSchema {
  const schema = responses.get(response) ?? asSent(withNamedRoot(response));
  responses.set(response, schema);
  return geminiSchema(schema);
}

function asSent(root: JsonSchema): JsonSchema {
  const { $defs, ...result } = root;
  const choices = new Set<JsonSchema>([result]);
  const types = new Set<string>();
  for (const choice of choices) {
    const whole = opened(choice, root);
    const inner = whole.type === undefined ? choicesIn(whole) : undefined;
    for (const member of inner ?? []) choices.add(member);
    if (inner) continue;
    for (const name of [whole.type ?? (valuesOf(whole) ? "string" : ["object", "string"])].flat()) types.add(name);
  }
  const held: JsonSchema = { type: "object", properties: { result }, required: ["result"] };
  const schema = !types.has("object") ? held : types.size === 1 ? result : { anyOf: [result, held] };
  return { ...schema, ...($defs && { $defs }) };
}
