import type { JsonSchema } from "../../core/json-schema.js";
import { compact, getOwn } from "../json.js";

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

/** `schema` with each of its `childSchemas` changed. */
export function mapChildren(schema: JsonSchema, change: (child: JsonSchema) => JsonSchema): JsonSchema {
  const { anyOf, oneOf, allOf, not, properties, items, additionalProperties: others } = schema;
  const each = (child: JsonSchema): JsonSchema => change(child);
  return compact<JsonSchema>({
    ...schema,
    anyOf: anyOf?.map(each),
    oneOf: oneOf?.map(each),
    allOf: allOf?.map(each),
    not: not === undefined ? not : change(not),
    properties: properties && mapSchemas(properties, each),
    items: items === undefined ? items : change(items),
    additionalProperties: typeof others === "object" ? change(others) : others,
  });
}

export function mapSchemas(
  schemas: Readonly<Record<string, JsonSchema>>,
  change: (schema: JsonSchema, name: string) => JsonSchema,
): Record<string, JsonSchema> {
  return Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, change(schema, name)]));
}

/** Gives a schema that refers to itself as `#` a definition to refer to, so that it can be put inside another. */
export function withNamedRoot(root: JsonSchema): JsonSchema {
  const { $defs = {}, ...body } = root;
  const reached = new Set([body, ...Object.values($defs)]);
  for (const schema of reached) for (const child of childSchemas(schema)) reached.add(child);
  if (![...reached].some(({ $ref }) => $ref === "#")) return root;
  let name = "Root";
  while (Object.hasOwn($defs, name)) name += "_";
  const renamed = (schema: JsonSchema): JsonSchema =>
    typeof schema === "object"
      ? { ...mapChildren(schema, renamed), ...(schema.$ref === "#" && { $ref: refTo(name) }) }
      : schema;
  return { ...renamed(body), $defs: mapSchemas({ ...$defs, [name]: body }, renamed) };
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
