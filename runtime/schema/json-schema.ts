import type { Json } from "../core/json.js";

export type JsonType = "string" | "integer" | "number" | "boolean" | "null" | "array" | "object";

/** The part of JSON Schema 2020-12 that adk-gen emits and enforces. `{}` admits any JSON value. */
export interface JsonSchema {
  readonly type?: JsonType | readonly JsonType[];
  readonly title?: string;
  readonly description?: string;
  readonly default?: Json;
  readonly enum?: readonly Json[];
  readonly anyOf?: readonly JsonSchema[];
  /** `#/$defs/Name`, looked up in the outermost schema. */
  readonly $ref?: string;
  readonly $defs?: Readonly<Record<string, JsonSchema>>;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly pattern?: string;
  readonly format?: "date" | "date-time";
  readonly items?: JsonSchema;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: boolean | JsonSchema;
  readonly minProperties?: number;
  readonly maxProperties?: number;
}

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
