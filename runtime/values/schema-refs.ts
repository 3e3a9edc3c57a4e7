import type { JsonSchema } from "../core/json-schema.js";
import { getOwn } from "./json.js";

const REF_PREFIX = "#/$defs/";

export function refTo(name: string): string {
  return REF_PREFIX + encodeURIComponent(name.replaceAll("~", "~0"));
}

export function refName(ref: string): string {
  const name = ref.slice(REF_PREFIX.length);
  const step = name.includes("%") ? decodeURIComponent(name) : name;
  return step.includes("~") ? step.replaceAll("~1", "/").replaceAll("~0", "~") : step;
}

/** What a reference stands for: the outermost schema, or one of its `$defs`. */
export function targetOf(ref: string, root: JsonSchema): JsonSchema | undefined {
  if (ref === "#") return root;
  return ref.startsWith(REF_PREFIX) ? getOwn(root.$defs, refName(ref)) : undefined;
}

/** `schema`, and all that its value must also fit by way of `$ref` and `allOf`. The outermost comes first. */
export function layersOf(schema: JsonSchema, root: JsonSchema): JsonSchema[] {
  const layers = new Set([schema]);
  for (const { $ref, allOf = [] } of layers) {
    if ($ref !== undefined) layers.add(targetOf($ref, root) ?? {});
    for (const member of allOf) layers.add(member);
  }
  return [...layers];
}

/** The schemas directly inside `schema`, its `$defs` apart. */
export function childSchemas(schema: JsonSchema): JsonSchema[] {
  return [
    ...(schema.anyOf ?? []),
    ...(schema.oneOf ?? []),
    ...(schema.allOf ?? []),
    ...(schema.not ? [schema.not] : []),
    ...Object.values(schema.properties ?? {}),
    ...(schema.items ? [schema.items] : []),
    ...(typeof schema.additionalProperties === "object" ? [schema.additionalProperties] : []),
  ];
}

/** Makes `schema` stand alone: it gains as `$defs` the named types that it reaches, and no others. */
export function withDefinitions(schema: JsonSchema, types: Readonly<Record<string, JsonSchema>>): JsonSchema {
  const reached = new Map<string, JsonSchema>();
  const queue = new Set([schema]);
  for (const current of queue) {
    for (const child of childSchemas(current)) queue.add(child);
    const name = current.$ref && refName(current.$ref);
    const target = name && Object.hasOwn(types, name) && types[name];
    if (name && target && !reached.has(name)) {
      reached.set(name, target);
      queue.add(target);
    }
  }
  return reached.size === 0 ? schema : { ...schema, $defs: Object.fromEntries(reached) };
}
