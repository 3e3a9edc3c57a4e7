import type { JsonSchema } from "../runtime/core/json-schema.js";
import { compact } from "../runtime/values/json.js";
import { refTo, withDefinitions } from "../runtime/values/schema/refs.js";
import { validate } from "../runtime/values/schema/validate.js";
import type { Field, Shape, Type } from "./ir.js";
import { alternativesOf, defaultOf, isRequired, type Types } from "./ir-queries.js";
import { mapValues, unlessEmpty } from "./records.js";

/** A spec's types as JSON Schema. */
export class JsonSchemas {
  readonly #types: Types;
  #definitions: Record<string, JsonSchema> | undefined;

  constructor(types: Types) {
    this.#types = types;
  }

  /** The named types, which every `$ref` points into. */
  get definitions(): Record<string, JsonSchema> {
    this.#definitions ??= mapValues(this.#types, (shape) => this.ofShape(shape));
    return this.#definitions;
  }

  /**
   * Returns a shape's schema together with the definitions that it refers to, so that it can validate a value alone.
   */
  standalone(shape: Shape): JsonSchema {
    return withDefinitions(this.ofShape(shape), this.definitions);
  }

  ofShape(shape: Shape): JsonSchema {
    const { type, description, minimum, maximum, minLength, maxLength, pattern } = shape;
    const kinds =
      minLength === undefined && maxLength === undefined
        ? []
        : alternativesOf(type, this.#types).map(({ kind }) => kind);
    const mayBe = (...wanted: Type["kind"][]): boolean =>
      kinds.some((kind) => kind === "json" || wanted.includes(kind));
    return compact<JsonSchema>({
      description,
      ...this.ofType(type),
      minimum,
      maximum,
      ...(mayBe("string", "date", "datetime") && { minLength, maxLength }),
      ...(mayBe("list") && { minItems: minLength, maxItems: maxLength }),
      ...(mayBe("map") && { minProperties: minLength, maxProperties: maxLength }),
      pattern,
    });
  }

  /**
   * Returns the schema of a field or a state key. Only these can be left out, so only their schemas carry a default.
   */
  ofField(field: Field): JsonSchema {
    const defaultValue = defaultOf(field, this.#types);
    return defaultValue === undefined ? this.ofShape(field) : { ...this.ofShape(field), default: defaultValue };
  }

  /** State is read without validation, so its default is complete: the defaults inside it are filled in. */
  ofStateKey(key: Field): JsonSchema {
    const schema = this.ofField(key);
    if (schema.default === undefined) return schema;
    const filled = validate(this.standalone(key), schema.default);
    return filled.ok ? { ...schema, default: filled.value } : schema;
  }

  ofType(type: Type): JsonSchema {
    switch (type.kind) {
      case "string":
      case "integer":
      case "number":
      case "boolean":
      case "null":
        return { type: type.kind };
      case "date":
        return { type: "string", format: "date" };
      case "datetime":
        return { type: "string", format: "date-time" };
      case "json":
        return {};
      case "named":
        return { $ref: refTo(type.name) };
      case "list":
        return { type: "array", items: this.ofType(type.item) };
      case "map":
        return { type: "object", additionalProperties: this.ofType(type.value) };
      case "union": {
        const members = new Map(
          type.members.map((member) => this.ofType(member)).map((schema) => [JSON.stringify(schema), schema]),
        );
        const [first = {}, ...others] = members.values();
        return others.length === 0 ? first : { anyOf: [first, ...others] };
      }
      case "enum": {
        // Some providers refuse an enum that does not state its type.
        const [kind, ...others] = new Set(
          type.values.map((value) =>
            typeof value === "number" ? "integer" : typeof value === "string" ? "string" : "boolean",
          ),
        );
        return compact<JsonSchema>({ type: others.length === 0 ? kind : undefined, enum: type.values });
      }
      case "object":
        return compact<JsonSchema>({
          type: "object",
          properties: Object.fromEntries(type.fields.map((field) => [field.name, this.ofField(field)])),
          required: unlessEmpty(type.fields.filter((field) => isRequired(field, this.#types)).map(({ name }) => name)),
          additionalProperties: false,
        });
    }
  }
}
