import type { JsonSchema, JsonType } from "../../core/json-schema.js";
import { getOwn } from "../../values/json.js";
import { pascalCase } from "../../values/names.js";
import { refName, withDefinitions } from "../../values/schema-refs.js";
import type { Dialect, Members, StubLanguage, StubScope } from "./dialect.js";
import { noteOn } from "./notes.js";

/** The one walk over schemas: it gives each a type, and declares the types that need a name. */
export class TypeWriter implements StubScope {
  readonly dialect: Dialect;
  /** Each comes after the types that it uses, but for cycles. */
  readonly declarations: string[] = [];
  readonly #language: StubLanguage;
  readonly #taken: Set<string>;
  /** Keyed by a definition's whole meaning, since two tools may give one name to different types. */
  /** Each reference with all that it reaches, as text, by the definitions that it is read in. */
  readonly #meanings = new WeakMap<object, Map<string, string>>();
  readonly #named = new Map<string, string>();
  #jsonName: string | undefined;

  constructor(language: StubLanguage, taken: Iterable<string>) {
    this.#language = language;
    this.#taken = new Set(taken);
    this.dialect = language.dialect(this);
    for (const name of Object.keys(this.dialect.builtIns)) this.#taken.add(name);
  }

  claim(wanted: string): string {
    const nearest = this.#language.typeName(wanted);
    let name = nearest;
    for (let count = 1; this.#taken.has(name); count++) name = `${nearest}_${count > 1 ? count : ""}`;
    this.#taken.add(name);
    return name;
  }

  alias(wanted: string, type: string): string {
    const name = this.claim(wanted);
    this.declarations.push(this.dialect.alias(name, type, ""));
    return name;
  }

  /** `hint` names the type if the schema is an object that has no name of its own. `root` holds the `$defs`. */
  type(schema: JsonSchema, hint: string, root: JsonSchema): string {
    if (schema.$ref !== undefined) return this.#reference(schema.$ref, root);
    if (schema.enum?.length) return this.dialect.oneOf(schema.enum);
    const choices = schema.anyOf
      ? schema.anyOf.map((choice) => this.type(choice, hint, root))
      : typesOf(schema).map((type) => this.#plainType(type, schema, hint, root));
    return [...new Set(choices)].join(" | ") || this.#json();
  }

  members(schema: JsonSchema, hint: string, root: JsonSchema): Members {
    const listed = Object.entries(schema.properties ?? {}).map(([key, member]) => ({
      key,
      type: this.type(member, hint + pascalCase(key), root),
      required: schema.required?.includes(key) ?? false,
      note: noteOn(member),
      default: member.default,
    }));
    // Most authors who list properties mean only those, and do not say so.
    const isOpen = schema.additionalProperties ?? listed.length === 0;
    return { listed, others: isOpen ? this.#otherValues(schema, hint, root) : undefined };
  }

  #plainType(type: JsonType, schema: JsonSchema, hint: string, root: JsonSchema): string {
    if (type === "array") return this.dialect.list(this.type(schema.items ?? {}, `${hint}Item`, root));
    if (type !== "object") return this.dialect.scalars[type];
    if (hasFields(schema)) return this.#record(this.claim(hint), schema, root);
    return this.dialect.map(this.#otherValues(schema, hint, root));
  }

  #otherValues({ additionalProperties }: JsonSchema, hint: string, root: JsonSchema): string {
    return this.type(typeof additionalProperties === "object" ? additionalProperties : {}, `${hint}Value`, root);
  }

  #reference($ref: string, root: JsonSchema): string {
    const { $defs = {} } = root;
    const meanings = this.#meanings.get($defs) ?? new Map<string, string>();
    const meaning = meanings.get($ref) ?? JSON.stringify(withDefinitions({ $ref }, $defs));
    this.#meanings.set($defs, meanings.set($ref, meaning));
    const known = this.#named.get(meaning);
    if (known !== undefined) return known;
    const name = this.claim(refName($ref));
    this.#named.set(meaning, name);
    const schema = getOwn($defs, refName($ref)) ?? {};
    if (hasFields(schema) && typesOf(schema).join() === "object") return this.#record(name, schema, root);
    const type = this.type(schema, `${name}Fields`, root);
    this.declarations.push(this.dialect.alias(name, type, noteOn(schema)));
    return name;
  }

  #record(name: string, schema: JsonSchema, root: JsonSchema): string {
    const fields = this.members(schema, name, root);
    this.declarations.push(this.dialect.record(name, fields, schema.description?.trim() ?? ""));
    return name;
  }

  #json(): string {
    if (this.#jsonName === undefined) {
      const { dialect } = this;
      const name = this.claim("Json");
      const choices = new Set([...Object.values(dialect.scalars), dialect.list(name), dialect.map(name)]);
      this.declarations.push(dialect.alias(name, [...choices].join(" | "), ""));
      this.#jsonName = name;
    }
    return this.#jsonName;
  }
}

function typesOf({ type, properties }: JsonSchema): JsonType[] {
  return [type ?? (properties ? "object" : [])].flat();
}

/** Whether an object is a record, and not a map. */
function hasFields({ properties, additionalProperties }: JsonSchema): boolean {
  return properties !== undefined && (Object.keys(properties).length > 0 || additionalProperties === false);
}
