import type { JsonSchema } from "../../core/json-schema.js";
import { compact, getOwn, isRecord } from "../../values/json.js";
import { childSchemas, refName } from "../../values/schema-refs.js";

type Definitions = JsonSchema["$defs"];

/** Gemini does not enforce these, so the model reads them in the description, and the value is validated here. */
const DESCRIBED: ReadonlySet<string> = new Set([
  "pattern",
  "const",
  "default",
  "minLength",
  "maxLength",
  "minProperties",
  "maxProperties",
]);

/** The schema as Gemini takes it: no `$ref` has siblings, and every cycle passes through an optional property. */
export function geminiSchema({ $defs, ...root }: JsonSchema): JsonSchema {
  const convert = (schema: JsonSchema, owner: string | undefined): JsonSchema => {
    if (!isRecord(schema as unknown)) return schema;
    const { $ref, anyOf, items, properties, required, additionalProperties, ...plain } = schema;
    const each = (child: JsonSchema): JsonSchema => convert(child, owner);
    const loosened = required?.filter((key) => leadsTo(owner, getOwn(properties, key), $defs, childSchemas)) ?? [];
    const converted = compact<JsonSchema>({
      ...described(plain, loosened.length > 0 ? [`also required: ${JSON.stringify(loosened)}`] : []),
      anyOf: anyOf?.map(each),
      items: items && each(items),
      // Below a property the cycle is already optional.
      properties: properties && mapValues(properties, (child) => convert(child, undefined)),
      required: required?.filter((key) => !loosened.includes(key)),
      additionalProperties:
        typeof additionalProperties === "object" ? each(additionalProperties) : additionalProperties,
    });
    // A cycle with no property in it cannot be made optional, so it is cut, and any value stands there.
    if ($ref === undefined || leadsTo(owner, { $ref }, $defs, childrenBesideProperties)) return converted;
    return Object.keys(converted).length === 0 ? { $ref } : { anyOf: [{ $ref }], ...converted };
  };
  return { ...convert(root, undefined), ...($defs && { $defs: mapValues($defs, convert) }) };
}

/** The schema of a call's `response`, where a result that is no object is held in `{ result }`. */
export function responseSchema({ $defs, ...result }: JsonSchema): JsonSchema {
  const choices = new Set<JsonSchema>([result]);
  const types = new Set<string>();
  for (const { $ref, anyOf, type, enum: values } of choices) {
    const inner = $ref === undefined ? anyOf : [getOwn($defs, refName($ref)) ?? {}];
    for (const choice of inner ?? []) choices.add(choice);
    if (!inner) for (const name of [type ?? (values ? "string" : ["object", "string"])].flat()) types.add(name);
  }
  const held: JsonSchema = { type: "object", properties: { result }, required: ["result"] };
  const schema = !types.has("object") ? held : types.size === 1 ? result : { anyOf: [result, held] };
  return geminiSchema({ ...schema, ...($defs && { $defs }) });
}

function described({ description, ...schema }: JsonSchema, notes: string[]): JsonSchema {
  const takesEnum = schema.enum?.every((value) => typeof value === "string" || typeof value === "number");
  const kept = Object.entries(schema).filter(([keyword, value]) => {
    const isNote = DESCRIBED.has(keyword) || (keyword === "enum" && !takesEnum);
    if (isNote) notes.push(`${keyword}: ${JSON.stringify(value)}`);
    return !isNote && keyword !== "$schema";
  });
  const text = notes.length === 0 ? description : `${description ?? ""} (${notes.join("; ")})`.trimStart();
  return { ...Object.fromEntries(kept), ...(text && { description: text }) };
}

function leadsTo(
  name: string | undefined,
  start: JsonSchema | undefined,
  definitions: Definitions,
  childrenOf: typeof childSchemas,
): boolean {
  if (name === undefined || !start) return false;
  const reached = new Set([start]);
  for (const schema of reached) {
    const target = schema.$ref && refName(schema.$ref);
    if (target === name) return true;
    for (const child of childrenOf(schema)) reached.add(child);
    const definition = target && getOwn(definitions, target);
    if (definition) reached.add(definition);
  }
  return false;
}

function childrenBesideProperties(schema: JsonSchema): JsonSchema[] {
  return childSchemas({ ...schema, properties: {} });
}

function mapValues(
  schemas: NonNullable<Definitions>,
  change: (schema: JsonSchema, name: string) => JsonSchema,
): Definitions & object {
  return Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, change(schema, name)]));
}
