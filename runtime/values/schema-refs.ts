import type { JsonSchema } from "../core/json-schema.js";

const REF_PREFIX = "#/$defs/";

export function refTo(name: string): string {
  return REF_PREFIX + encodeURIComponent(name);
}

export function refName(ref: string): string {
  return decodeURIComponent(ref.slice(REF_PREFIX.length));
}

/** The schemas directly inside `schema`, its `$defs` apart. */
export function childSchemas(schema: JsonSchema): JsonSchema[] {
  return [
    ...(schema.anyOf ?? []),
    ...Object.values(schema.properties ?? {}),
    ...(schema.items ? [schema.items] : []),
    ...(typeof schema.additionalProperties === "object" ? [schema.additionalProperties] : []),
  ];
}

/** Makes `schema` stand alone: it gains as `$defs` the named types that it reaches, and no others. */
export function withDefinitions(schema: JsonSchema, types: Readonly<Record<string, JsonSchema>>): JsonSchema {
  const reached = new Map<string, JsonSchema>();
  const queue = [schema];
  for (const current of queue) {
    queue.push(...childSchemas(current));
    const name = current.$ref && refName(current.$ref);
    const target = name && Object.hasOwn(types, name) && types[name];
    if (name && target && !reached.has(name)) {
      reached.set(name, target);
      queue.push(target);
    }
  }
  return reached.size === 0 ? schema : { ...schema, $defs: Object.fromEntries(reached) };
}
