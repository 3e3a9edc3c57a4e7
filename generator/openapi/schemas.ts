import type { JsonSchema } from "../../runtime/core/json-schema.js";
import { compact, isRecord } from "../../runtime/values/json.js";
import type { Definitions } from "./definitions.js";
import type { OpenApiDocument } from "./document.js";
import { type DocumentNode, Unservable } from "./document-node.js";
import { isNullable, rulesOf, typesOf, valuesOf } from "./keywords.js";
import { choicesOf, Layers } from "./layers.js";

/** A request holds no `readOnly` property, and a reply no `writeOnly` one. */
export type Direction = "request" | "reply";

/** A schema with none of these only annotates the one that it refers to. */
const SHAPING = ["properties", "required", "items", "additionalProperties", "enum", "const", "anyOf", "oneOf"];
/** YAML's aliases can make a short text stand for an endless schema, or for a vast one. */
const MAX_DEPTH = 100;
const MAX_SCHEMAS = 50_000;

export const NULL: JsonSchema = { type: "null" };

/**
 * Turns a document's schemas into those that the validator and the providers take. Each admits all that the API would:
 * `allOf` is merged, `oneOf` becomes `anyOf` since its members often overlap, and what cannot be checked is left out.
 */
export class SchemaConverter {
  readonly #isOneWay = new Map<unknown, boolean>();
  /** The schemas within the outermost one that is being converted. */
  #count = 0;

  constructor(
    readonly document: OpenApiDocument,
    readonly definitions: Definitions,
  ) {}

  layers(schemas: readonly DocumentNode[]): Layers {
    return new Layers(schemas, this.document);
  }

  /** One schema for all of `schemas`. Whatever holds a reference is defined by name, since it may hold itself. */
  convert(schemas: readonly DocumentNode[], direction: Direction, depth = 0): JsonSchema {
    const [first] = schemas;
    if (first && depth > 0 && (depth > MAX_DEPTH || ++this.#count > MAX_SCHEMAS))
      throw new Unservable("a schema is too deep or too large", first);
    const written = schemas.flatMap((schema) => writtenParts(schema, 0));
    const targets = written.flatMap((part) => this.document.target(part) ?? []);
    if (targets.length === 0) return this.merged(this.layers(schemas), direction, depth);
    const isAlias = targets.length === 1 && !written.some((part) => SHAPING.some((key) => part.get(key) !== undefined));
    const defined = isAlias ? targets : schemas;
    const variant = direction === "request" && defined.some((node) => this.#differsByDirection(node)) ? "Input" : "";
    const $ref = this.definitions.refer(defined, variant, () => this.merged(this.layers(defined), direction));
    if (!isAlias) return { $ref };
    const get = (keyword: string): unknown => written.findLast((part) => part.get(keyword) !== undefined)?.get(keyword);
    const description = descriptionOf(get("description"));
    return compact<JsonSchema>({ ...(isNullable({ get }) ? { anyOf: [{ $ref }, NULL] } : { $ref }), description });
  }

  /** The schema itself, and never a reference to it. */
  merged(layers: Layers, direction: Direction, depth = 0): JsonSchema {
    if (depth === 0) this.#count = 0;
    const types = typesOf(layers);
    const values = valuesOf(layers, types);
    const { rules, notes } = rulesOf(layers);
    const anyOf = this.#choices(layers)?.map((choice) => this.convert([choice], direction, depth + 1));
    const takesNull = isNullable(layers) || types.includes("null") || values?.includes(null);
    if (takesNull && types.length > 0 && !types.includes("null")) types.push("null");
    const isTuple = layers.get("prefixItems") !== undefined;
    return compact<JsonSchema>({
      type: types.length > 1 ? types : types[0],
      description: descriptionOf(layers.get("description"), notes),
      enum: values && isNullable(layers) ? [...new Set([...values, null])] : values,
      anyOf: anyOf && isNullable(layers) ? [...anyOf, NULL] : anyOf,
      ...rules,
      items: types.includes("array")
        ? this.convert(isTuple ? [] : layers.schemasAt("items"), direction, depth + 1)
        : undefined,
      ...this.#fields(layers, direction, depth + 1),
    });
  }

  /** A subtype that extends a union of subtypes is none of its siblings, so it does not inherit that choice. */
  #choices(layers: Layers): DocumentNode[] | undefined {
    const isLayer = (choice: DocumentNode): boolean => {
      const target = this.document.target(choice);
      return layers.nodes.some(({ value }) => value === target?.value);
    };
    return layers.nodes.map(choicesOf).findLast((choices) => choices.length > 0 && !choices.some(isLayer));
  }

  #fields(layers: Layers, direction: Direction, depth: number): JsonSchema {
    const all = [...layers.properties()];
    const mark = direction === "request" ? "readOnly" : "writeOnly";
    const absent = new Set(all.flatMap(([name, schemas]) => (this.layers(schemas).get(mark) === true ? [name] : [])));
    const kept = all.filter(([name, schemas]) => !absent.has(name) && schemas.at(-1)?.value !== false);
    const required = layers.required().filter((name) => !absent.has(name));
    const others = layers.get("additionalProperties");
    // The other names are known only where no pattern and no choice adds to the properties.
    const knowsAll = !["patternProperties", "anyOf", "oneOf"].some((key) => layers.get(key)) && absent.size === 0;
    const rest = isRecord(others) ? this.convert(layers.schemasAt("additionalProperties"), direction, depth) : others;
    return compact<JsonSchema>({
      properties:
        kept.length > 0
          ? Object.fromEntries(kept.map(([name, schemas]) => [name, this.convert(schemas, direction, depth)]))
          : undefined,
      required: required.length > 0 ? required : undefined,
      additionalProperties: knowsAll && (isRecord(rest) || typeof rest === "boolean") ? rest : undefined,
    });
  }

  /** Whether a schema, or one that it reaches, is marked as only read or only written. */
  #differsByDirection(start: DocumentNode): boolean {
    const known = this.#isOneWay.get(start.value);
    if (known !== undefined) return known;
    const reached = new Map([[start.value, start]]);
    for (const node of reached.values()) {
      if (node.get("readOnly") === true || node.get("writeOnly") === true || this.#isOneWay.get(node.value)) {
        this.#isOneWay.set(start.value, true);
        return true;
      }
      const inner = ["properties", "allOf", "anyOf", "oneOf"].flatMap((keyword) => node.children(keyword));
      for (const next of [...inner, node.at("items"), node.at("additionalProperties"), this.document.target(node)])
        if (next && isRecord(next.value) && this.#isOneWay.get(next.value) !== false) reached.set(next.value, next);
    }
    for (const value of reached.keys()) this.#isOneWay.set(value, false);
    return false;
  }
}

/** A schema and the members of its `allOf`, with no reference followed. */
function writtenParts(schema: DocumentNode, depth: number): DocumentNode[] {
  if (depth > 8) throw new Unservable("allOf is nested too deeply", schema);
  return [...schema.children("allOf").flatMap((member) => writtenParts(member, depth + 1)), schema];
}

/** A document's text, with `notes` as further sentences. */
export function descriptionOf(text: unknown, notes: readonly string[] = []): string | undefined {
  const own = typeof text === "string" ? text.trim() : "";
  const added = notes.filter(Boolean);
  const stop = added.length > 0 && /[\p{L}\p{N}`)]$/u.test(own) ? "." : "";
  return [own + stop, ...added].filter(Boolean).join(" ") || undefined;
}
