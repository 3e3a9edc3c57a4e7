import type { JsonSchema } from "../../core/json-schema.js";
import { compact, isRecord } from "../json.js";
import { FORMATS } from "../schema/formats.js";
import { isAnnotation, isEnforced } from "../schema/keywords.js";
import { ruleText, withRules } from "../schema/merge.js";
import { mapChildren, mapSchemas, targetOf } from "../schema/refs.js";
import { jsonFormOf } from "./json-form.js";
import type { Side } from "./vendors.js";

/** A schema in the whole of JSON Schema 2020-12. */
type Foreign = JsonSchema & { readonly prefixItems?: readonly JsonSchema[]; readonly patternProperties?: object };

/** These give a value's shape. A library may read any other rule differently from our validator. */
const SHAPE = /^(type|enum|const|anyOf|allOf|\$ref|items|properties|required|additionalProperties)$/;

/**
 * A library's JSON Schema in the keywords of `JsonSchema`, which every adapter and stub can read. Any other rule moves to
 * the description. An output keeps only its shape, so that no validator refuses a value that the library gave.
 */
export function inOwnKeywords(foreign: object, side: Side): JsonSchema {
  const root: Foreign = foreign;

  /** A schema `isPart` when another may name more fields of the same object. */
  function convert(source: Foreign | boolean, isPart: boolean): JsonSchema {
    if (typeof source === "boolean") return source ? {} : { not: {} };
    const kept: Record<string, unknown> = {};
    const rules: string[] = [];
    for (const [keyword, value] of Object.entries(reshaped(source, side))) {
      if (saysNothing(keyword, value, source)) continue;
      if (keyword === "$ref" && !targetOf(String(value), root)) continue;
      if (isKept(keyword, value, side)) kept[keyword] = value;
      else rules.push(ruleText(keyword, value));
    }
    const { anyOf, allOf, ...own }: JsonSchema = kept;
    const hasFields = Object.keys(own.properties ?? {}).length > 0;
    const isWhole = hasFields && !(isPart || anyOf || allOf || own.$ref || source.patternProperties);
    // A model has no use for fields that are not declared, and a provider's structured output needs closed objects.
    const closed =
      isWhole && side === "input" ? { ...own, additionalProperties: own.additionalProperties ?? false } : own;
    return compact<JsonSchema>({
      ...mapChildren(closed, (child) => convert(child, false)),
      anyOf: anyOf?.map((member) => convert(member, isPart || hasFields)),
      allOf: allOf?.map((member) => convert(member, true)),
      description: withRules(own.description, rules),
    });
  }

  const { $defs } = root;
  return { ...convert(root, false), ...($defs && { $defs: mapSchemas($defs, (one) => convert(one, false)) }) };
}

/** The schema with what has no keyword of ours laid onto the nearest one that admits as much. */
function reshaped({ oneOf, ...source }: Foreign, side: Side): Foreign {
  const { type, prefixItems, items, maxItems = Infinity, patternProperties } = source;
  const isClosedTuple = prefixItems && (maxItems <= prefixItems.length || (items as unknown) === false);
  const members = prefixItems && (isClosedTuple ? prefixItems : [...prefixItems, items ?? {}]);
  const isFilled = side === "input" && source.default !== undefined;
  const json = isFilled ? jsonFormOf(source.default) : undefined;
  return compact<Foreign>({
    ...source,
    // Without their unstated rules, two members of a `oneOf` may both fit.
    anyOf: source.anyOf ?? oneOf,
    // OpenAI refuses an array without `items`.
    items: members?.length ? { anyOf: members } : items || ([type].flat().includes("array") ? {} : undefined),
    additionalProperties: patternProperties ? undefined : source.additionalProperties,
    default: json?.ok ? json.value : undefined,
  });
}

function isKept(keyword: string, value: unknown, side: Side): boolean {
  if (isAnnotation(keyword) || SHAPE.test(keyword)) return true;
  if (side === "output" || keyword === "not") return false;
  return keyword === "format" ? Object.hasOwn(FORMATS, String(value)) : isEnforced(keyword);
}

/** Libraries spell out what every integer, key and known format has, at a cost of tokens in each request. */
function saysNothing(keyword: string, value: unknown, { format = "" }: { format?: string }): boolean {
  if (keyword === "minimum" || keyword === "maximum") return Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER;
  if (keyword === "propertyNames") return isRecord(value) && Object.keys(value).join() === "type";
  if (keyword === "pattern") return Object.hasOwn(FORMATS, format);
  return keyword.startsWith("$") && keyword !== "$ref";
}
