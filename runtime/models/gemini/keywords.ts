import type { JsonSchema } from "../../core/json-schema.js";
import { compact, getOwn } from "../../values/json.js";
import { isAnnotation } from "../../values/schema/keywords.js";
import { choicesIn, flattened, ruleText, valuesOf, withRules } from "../../values/schema/merge.js";
import { layersOf, mapChildren, refTo } from "../../values/schema/refs.js";

/** Gemini enforces no other keyword, so the model reads the rest in the description, and the value is validated here. */
const TAKEN: ReadonlySet<string> = new Set([
  ...["$ref", "type", "format", "title", "enum", "items", "minItems", "maxItems", "minimum", "maximum", "anyOf"],
  ...["properties", "additionalProperties", "required"],
]);
const TELLING_ANNOTATIONS = ["examples", "deprecated", "contentEncoding", "contentMediaType"];

/** The schema in the keywords that Gemini takes. It admits all that the original does. */
export function withTakenKeywords(root: JsonSchema): JsonSchema {
  const names = new Map<JsonSchema, string>();
  const definitions = Object.entries(root.$defs ?? {});

  function hoisted(schema: JsonSchema): JsonSchema {
    if (!names.has(schema)) {
      let name = `Merged${names.size + 1}`;
      while (getOwn(root.$defs, name) !== undefined) name += "_";
      names.set(schema, name);
      definitions.push([name, schema]);
    }
    return { $ref: refTo(names.get(schema) ?? "") };
  }

  function convert(schema: JsonSchema): JsonSchema {
    if (typeof schema !== "object") return schema ? {} : { description: "Leave this out." };
    const flat = flattened(schema, root);
    // A merge that opens a reference is done once, in a definition, where a cycle can close.
    const opens = flat !== schema && flat.$ref === undefined && layersOf(schema, {}).some(({ $ref }) => $ref);
    return opens ? hoisted(schema) : converted(flat);
  }

  function converted({ $defs, ...flat }: JsonSchema): JsonSchema {
    return mapChildren(described(flat), convert);
  }

  const whole = converted(flattened(root, root));
  const $defs = new Map<string, JsonSchema>();
  for (const [name, schema] of definitions) $defs.set(name, converted(flattened(schema, root)));
  return $defs.size === 0 ? whole : { ...whole, $defs: Object.fromEntries($defs) };
}

function described({ description, ...schema }: JsonSchema): JsonSchema {
  const { anyOf, oneOf, const: only, ...others } = schema;
  const values = valuesOf(schema);
  const takesEnum = values?.every((value) => typeof value === "string" || typeof value === "number");
  const renamed = compact<JsonSchema>({ ...others, enum: values, anyOf: choicesIn(schema), oneOf: anyOf && oneOf });
  const rules: string[] = [];
  const kept = Object.entries(renamed).filter(([keyword, value]) => {
    if (TAKEN.has(keyword) && (keyword !== "enum" || takesEnum)) return true;
    if (!isAnnotation(keyword) || TELLING_ANNOTATIONS.includes(keyword)) rules.push(ruleText(keyword, value));
    return false;
  });
  return compact<JsonSchema>({ ...Object.fromEntries(kept), description: withRules(description, rules) || undefined });
}
