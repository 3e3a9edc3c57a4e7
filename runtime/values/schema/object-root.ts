import type { JsonSchema } from "../../core/json-schema.js";
import { compact } from "../json.js";
import { opened, ruleText, valuesOf, withRules } from "./merge.js";

const NOT_AT_ROOT = ["$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"] as const;

const known = new WeakMap<JsonSchema, JsonSchema>();

/** Whether a schema's own `properties` are all the names that it has, with no rule across them. */
export function isPlainRoot(schema: JsonSchema): boolean {
  return NOT_AT_ROOT.every((keyword) => schema[keyword] === undefined);
}

/**
 * A tool's parameters as one object that lists them all, since OpenAI and Anthropic refuse any combination at the root.
 * The description says what each member of a union takes. It admits all that the original does.
 */
export function objectRoot(parameters: JsonSchema): JsonSchema {
  if (isPlainRoot(parameters)) return parameters;
  const schema = known.get(parameters) ?? withoutCombinations(parameters);
  known.set(parameters, schema);
  return schema;
}

function withoutCombinations(root: JsonSchema): JsonSchema {
  const { anyOf, oneOf, not, enum: values, const: only, ...whole } = opened(root, root);
  const [some, one] = [anyOf, oneOf].map((choices) => choices?.map((choice) => opened(choice, root)));
  const branches = [...(some ?? []), ...(one ?? [])];
  const rules = compact<object>({
    anyOf: some?.map(outline),
    oneOf: one?.map(outline),
    not,
    enum: values,
    const: only,
  });
  const options = new Map<string, Map<string, JsonSchema>>();
  for (const [key, field] of branches.flatMap(({ properties = {} }) => Object.entries(properties)))
    options.set(key, (options.get(key) ?? new Map()).set(JSON.stringify(field), field));
  const fields = [...options].map(([key, distinct]) => {
    const schemas = [...distinct.values()];
    return [key, schemas.length === 1 ? schemas[0] : { anyOf: schemas }];
  });
  const own = Object.entries(whole.properties ?? {});
  return compact<JsonSchema>({
    ...whole,
    type: "object",
    description: withRules(
      whole.description,
      Object.entries(rules).map(([keyword, rule]) => ruleText(keyword, rule)),
    ),
    // The root's own fields come first, and win.
    properties: fields.length === 0 ? whole.properties : Object.fromEntries([...own, ...fields, ...own]),
    $defs: root.$defs,
  });
}

/** A member of a union without the types of its fields, which are listed at the root, but with the values of its tags. */
function outline({ properties, ...branch }: JsonSchema): JsonSchema {
  const fields = Object.entries(properties ?? {}).map(([key, field]) => [
    key,
    compact<JsonSchema>({ enum: valuesOf(field) }),
  ]);
  return { ...branch, ...(properties && { properties: Object.fromEntries(fields) }) };
}
