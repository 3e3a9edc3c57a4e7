import { isDeepStrictEqual } from "node:util";
import type { Json, JsonObject } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import type { StandardSchema } from "../../core/standard-schema.js";
import { getOwn, isRecord, jsonEquals, setOwn } from "../json.js";
import { layersOf } from "../schema/refs.js";
import { jsonFormOf } from "./json-form.js";
import { parse } from "./parse.js";

/**
 * `given`, with the defaults that its parse filled in, so that a person sees them, and one that varies is fixed. They are
 * added only if the whole then parses to the same value: one that a transform has changed would be changed again.
 */
export async function withShownDefaults(
  schema: StandardSchema,
  described: JsonSchema,
  given: JsonObject,
  parsed: unknown,
): Promise<JsonObject> {
  const form = jsonFormOf(parsed);
  const shown = form.ok ? (filled([described], given, form.value, described) as JsonObject) : given;
  if (jsonEquals(shown, given)) return given;
  const again = await parse(schema, structuredClone(shown));
  return again.ok && isDeepStrictEqual(again.value, parsed) ? shown : given;
}

/** Only a declared field is taken, and not what a transform has added. */
function filled(schemas: readonly JsonSchema[], given: Json, parsed: Json | undefined, root: JsonSchema): Json {
  const variants = variantsOf(schemas, root);
  if (Array.isArray(given) && Array.isArray(parsed)) {
    const items = variants.flatMap((variant) => variant.items ?? []);
    return given.map((item, index) => filled(items, item, parsed[index], root));
  }
  if (!isRecord(given) || !isRecord(parsed)) return given;
  const whole = { ...given };
  for (const [key, value] of Object.entries(parsed)) {
    const declared = variants.flatMap(({ properties }) => getOwn(properties, key) ?? []);
    const others = variants.flatMap(({ additionalProperties: other }) => (typeof other === "object" ? other : []));
    const own = getOwn(given, key);
    if (own !== undefined) setOwn(whole, key, filled([...declared, ...others], own, value, root));
    else if (declared.length > 0) setOwn(whole, key, value);
  }
  return whole;
}

function variantsOf(schemas: readonly JsonSchema[], root: JsonSchema): JsonSchema[] {
  const variants = new Set(schemas);
  for (const variant of variants)
    for (const next of [...layersOf(variant, root), ...(variant.anyOf ?? [])]) variants.add(next);
  return [...variants];
}
