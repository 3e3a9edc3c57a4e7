import type { JsonSchema, JsonType } from "../../core/json-schema.js";
import { pascalCase } from "../../values/names.js";
import { alternativesOf, choicesIn, flattened, valuesOf } from "../../values/schema/merge.js";
import { childSchemas, refName, targetOf } from "../../values/schema/refs.js";
import type { Dialect, Members, StubLanguage, StubScope } from "./dialect.js";
import { Meanings } from "./meanings.js";
import { isOnlyNeeds, noteOn, noteOnRecord } from "./notes.js";

/** A type that is reached further down than this is declared later, so that a long chain cannot fill the stack. */
const MAX_NESTING = 100;
/** A name is made of the fields that lead to its type, and keeps only the last of a long row. */
const MAX_HINT = 100;
const NO_DEFINITIONS = {};

/** What a schema with no name of its own was written as. `type` is missing while it is being written. */
interface Written {
  type?: string;
  /** The name that it was given because it holds itself, or is declared later. */
  alias?: string;
}

/** The one walk over schemas: it gives each a type, and declares the types that need a name. */
export class TypeWriter implements StubScope {
  readonly dialect: Dialect;
  /** Each comes after the types that it uses, but for cycles and very long chains. */
  readonly declarations: string[] = [];
  readonly #language: StubLanguage;
  readonly #taken: Set<string>;
  readonly #meanings = new Meanings();
  /** Keyed by a definition's whole meaning, since two tools may give one name to different types. */
  readonly #named = new Map<string, string>();
  /** A merge repeats the fields of what it extends, and these are written once for each root. */
  readonly #written = new WeakMap<JsonSchema, Map<JsonSchema, Written>>();
  readonly #postponed: (() => void)[] = [];
  readonly #counts = new Map<string, number>();
  #nesting = 0;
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
    let count = this.#counts.get(nearest) ?? 1;
    for (; this.#taken.has(name); count++) name = `${nearest}_${count > 1 ? count : ""}`;
    this.#counts.set(nearest, count);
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
    const all = this.#written.get(root) ?? new Map<JsonSchema, Written>();
    const known = all.get(schema);
    const name = hint.slice(-MAX_HINT);
    if (known) return known.type ?? this.#aliasOf(known, name);
    const flat = flattened(schema, root);
    if (flat.$ref !== undefined) return this.#reference(flat.$ref, root);
    const written: Written = {};
    this.#written.set(root, all.set(schema, written));
    this.#descend(childSchemas(flat).length > 0, () => {
      written.type = this.#flatType(flat, name, root);
      if (written.alias !== undefined) this.declarations.push(this.dialect.alias(written.alias, written.type, ""));
    });
    return written.type ?? this.#aliasOf(written, name);
  }

  #aliasOf(written: Written, hint: string): string {
    written.alias ??= this.claim(hint);
    return written.alias;
  }

  /** Runs `write` now, or else before the outermost type is returned. */
  #descend(canWait: boolean, write: () => void): void {
    if (canWait && this.#nesting >= MAX_NESTING) {
      this.#postponed.push(write);
      return;
    }
    this.#nesting++;
    write();
    if (this.#nesting === 1) while (this.#postponed.length > 0) this.#postponed.shift()?.();
    this.#nesting--;
  }

  #flatType(schema: JsonSchema, hint: string, root: JsonSchema): string {
    const values = valuesOf(schema);
    if (values?.length && values.every((value) => typeof value !== "object" || value === null))
      return this.dialect.oneOf(values);
    const choices =
      (isUnion(schema) ? alternativesOf(schema, root) : undefined)?.map((choice) => this.type(choice, hint, root)) ??
      typesOf(schema).map((type) => this.#plainType(type, schema, hint, root));
    return [...new Set(choices)].join(" | ") || this.#json();
  }

  members(schema: JsonSchema, hint: string, root: JsonSchema): Members {
    const listed = Object.entries(schema.properties ?? {}).map(([key, member]) => {
      const flat = flattened(member, root);
      return {
        key,
        type: this.type(member, hint + pascalCase(key), root),
        required: schema.required?.includes(key) ?? false,
        note: noteOn(flat),
        default: flat.default,
      };
    });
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
    const target = targetOf($ref, root);
    if (target === undefined) return this.#json();
    const meaning = $ref === "#" ? JSON.stringify(root) : this.#meanings.of($ref, root.$defs ?? NO_DEFINITIONS);
    const known = this.#named.get(meaning);
    if (known !== undefined) return known;
    const name = this.claim(refName($ref) || "Root");
    this.#named.set(meaning, name);
    this.#descend(true, () => this.#declare(name, flattened(target, root), root));
    return name;
  }

  #declare(name: string, schema: JsonSchema, root: JsonSchema): void {
    if (hasFields(schema) && !isUnion(schema) && typesOf(schema).join() === "object") this.#record(name, schema, root);
    else this.declarations.push(this.dialect.alias(name, this.type(schema, `${name}Fields`, root), noteOn(schema)));
  }

  #record(name: string, schema: JsonSchema, root: JsonSchema): string {
    const fields = this.members(schema, name, root);
    this.declarations.push(this.dialect.record(name, fields, noteOnRecord(schema)));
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

function isUnion(schema: JsonSchema): boolean {
  const choices = choicesIn(schema);
  return choices !== undefined && !isOnlyNeeds(choices);
}

function typesOf({ type, properties, items }: JsonSchema): JsonType[] {
  return [type ?? (properties ? "object" : items ? "array" : [])].flat();
}

/** Whether an object is a record, and not a map. */
function hasFields({ properties, additionalProperties }: JsonSchema): boolean {
  return properties !== undefined && (Object.keys(properties).length > 0 || additionalProperties === false);
}
