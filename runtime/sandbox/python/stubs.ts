import type { Json } from "../../core/json.js";
import type { JsonSchema, JsonType } from "../../core/json-schema.js";
import type { ToolDeclaration } from "../../core/tool.js";
import { pascalCase } from "../../values/names.js";
import { refName } from "../../values/schema-refs.js";
import { isPythonIdentifier, PYTHON_BUILTINS, positionalCount, pythonParameterName } from "./names.js";

export interface PythonStubs {
  /** The names that the definitions need from `typing`. */
  readonly typingImports: readonly string[];
  /** Types first, then functions. */
  readonly definitions: readonly string[];
}

/** Host functions as Python stubs. The model's tool description and the generated `.pyi` both come from here. */
export function pythonStubs(functions: readonly ToolDeclaration[]): PythonStubs {
  const writer = new StubWriter(functions.map((declared) => declared.name));
  const signatures = functions.map((declared) => writer.signature(declared));
  return { typingImports: [...writer.typingImports].sort(), definitions: [...writer.types, ...signatures] };
}

const TYPING_NAMES = ["Literal", "NotRequired", "TypedDict"] as const;
const JSON_ALIAS = "str | int | float | bool | None | list[Json] | dict[str, Json]";

class StubWriter {
  readonly typingImports = new Set<string>();
  readonly types: string[] = [];
  readonly #taken: Set<string>;
  readonly #typingNames: ReadonlyMap<string, string>;
  readonly #named = new Map<string, string>();
  #jsonName: string | undefined;

  constructor(functionNames: readonly string[]) {
    this.#taken = new Set(functionNames);
    this.#typingNames = new Map(TYPING_NAMES.map((name) => [name, this.#claim(name)]));
  }

  signature({ name, description, parameters, response = {} }: ToolDeclaration): string {
    const fields = Object.entries(parameters.properties ?? {});
    const required = parameters.required ?? [];
    const written = fields.map(([key, schema]) => {
      const annotation = this.#annotation(schema, pascalCase(`${name}_${key}`), parameters);
      const fallback = schema.default === undefined ? "..." : literal(schema.default);
      return `${pythonParameterName(key)}: ${annotation}${required.includes(key) ? "" : ` = ${fallback}`}`;
    });
    const positional = positionalCount(Object.keys(parameters.properties ?? {}), required);
    // Before the `*`, type checkers take `__x` for positional-only, and refuse it after another name.
    const star = fields.findIndex(([key], index) => index >= positional || /^__(?!.*__$)/.test(key));
    if (star >= 0) written.splice(star, 0, "*");

    const notes = fields.flatMap(([key, schema]) => {
      const note = noteOn(schema);
      return note ? [indent(`${pythonParameterName(key)}: ${note}`)] : [];
    });
    const resultNote = noteOn(response);
    const sections = [
      description.trim(),
      notes.length > 0 && `Args:\n${notes.join("\n")}`,
      resultNote && `Returns:\n${indent(resultNote)}`,
    ];
    const text = sections.filter(Boolean).join("\n\n");
    const result = this.#annotation(response, pascalCase(`${name}_result`), response);
    return `def ${name}(${written.join(", ")}) -> ${result}:${text ? `\n${indent(docstring(text))}` : " ..."}`;
  }

  /** `hint` names the TypedDict if the schema is an object that has no name of its own. */
  #annotation(schema: JsonSchema, hint: string, root: JsonSchema): string {
    if (schema.$ref !== undefined) return this.#reference(schema.$ref, root);
    if (schema.enum) return `${this.#typing("Literal")}[${schema.enum.map(literal).join(", ")}]`;
    const members = schema.anyOf
      ? schema.anyOf.map((member) => this.#annotation(member, hint, root))
      : [schema.type ?? []].flat().map((type) => this.#plainType(type, schema, hint, root));
    return [...new Set(members)].join(" | ") || this.#json();
  }

  #plainType(type: JsonType, schema: JsonSchema, hint: string, root: JsonSchema): string {
    switch (type) {
      case "string":
        return "str";
      case "integer":
        return "int";
      case "number":
        return "float";
      case "boolean":
        return "bool";
      case "null":
        return "None";
      case "array":
        return `list[${this.#annotation(schema.items ?? {}, `${hint}Item`, root)}]`;
      case "object": {
        if (schema.properties) return this.#typedDict(this.#claim(hint), schema, root);
        const values = typeof schema.additionalProperties === "object" ? schema.additionalProperties : {};
        return `dict[str, ${this.#annotation(values, `${hint}Value`, root)}]`;
      }
    }
  }

  #reference(ref: string, root: JsonSchema): string {
    const known = this.#named.get(ref);
    if (known !== undefined) return known;
    const name = this.#claim(refName(ref));
    this.#named.set(ref, name);
    const schema = root.$defs?.[refName(ref)] ?? {};
    if (schema.properties) return this.#typedDict(name, schema, root);
    this.types.push(documented(`type ${name} = ${this.#annotation(schema, `${name}Fields`, root)}`, noteOn(schema)));
    return name;
  }

  #typedDict(name: string, schema: JsonSchema, root: JsonSchema): string {
    const fields = Object.entries(schema.properties ?? {}).map(([key, field]) => {
      const type = this.#annotation(field, name + pascalCase(key), root);
      const annotation = schema.required?.includes(key) ? type : `${this.#typing("NotRequired")}[${type}]`;
      const fallback = field.default === undefined ? "" : `Default: ${literal(field.default)}.`;
      return { key, annotation, note: `${noteOn(field)} ${fallback}`.trim() };
    });
    const base = this.#typing("TypedDict");
    const description = schema.description?.trim() ?? "";
    // A class body cannot hold every key: it mangles `__x`, and a field named like a type would hide that type.
    const words = new Set(fields.flatMap(({ annotation }) => annotation.split(/[[\]|, ]+/)));
    if (fields.every(({ key }) => isPythonIdentifier(key) && !key.startsWith("__") && !words.has(key))) {
      const body = fields.map(({ key, annotation, note }) => documented(`${key}: ${annotation}`, note)).join("\n");
      const blocks = [description && docstring(description), body].filter(Boolean).join("\n\n");
      this.types.push(`class ${name}(${base}):\n${indent(blocks || "pass")}`);
    } else {
      const body = fields.map(({ key, annotation }) => indent(`${literal(key)}: ${annotation},\n`)).join("");
      const notes = fields.flatMap(({ key, note }) => (note ? [`${key}: ${note}`] : []));
      this.types.push(
        documented(`${name} = ${base}("${name}", {\n${body}})`, [description, ...notes].join("\n").trim()),
      );
    }
    return name;
  }

  #json(): string {
    if (this.#jsonName === undefined) {
      this.#jsonName = this.#claim("Json");
      this.types.push(`type ${this.#jsonName} = ${JSON_ALIAS.replaceAll("Json", this.#jsonName)}`);
    }
    return this.#jsonName;
  }

  /** A host function may have taken the usual name. */
  #typing(name: (typeof TYPING_NAMES)[number]): string {
    const local = this.#typingNames.get(name) ?? name;
    this.typingImports.add(local === name ? name : `${name} as ${local}`);
    return local;
  }

  #claim(wanted: string): string {
    let name = wanted.normalize("NFKC").replace(/\P{XID_Continue}/gu, "_");
    if (!/^\p{XID_Start}/u.test(name)) name = `T${name}`;
    while (!isPythonIdentifier(name) || PYTHON_BUILTINS.has(name) || this.#taken.has(name)) name += "_";
    this.#taken.add(name);
    return name;
  }
}

/** A schema's description, and the rules that a Python annotation cannot state. */
function noteOn(schema: JsonSchema): string {
  const { format, minimum, maximum, pattern } = schema;
  const shortest = schema.minLength ?? schema.minItems ?? schema.minProperties;
  const longest = schema.maxLength ?? schema.maxItems ?? schema.maxProperties;
  const notes = [
    schema.description?.trim(),
    format === "date" && "An ISO date.",
    format === "date-time" && "An ISO date and time, with its offset.",
    minimum !== undefined && `At least ${minimum}.`,
    maximum !== undefined && `At most ${maximum}.`,
    shortest !== undefined && `Length at least ${shortest}.`,
    longest !== undefined && `Length at most ${longest}.`,
    pattern !== undefined && `Matches ${pattern}`,
  ];
  return notes.filter(Boolean).join(" ");
}

function literal(value: Json): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return String(value);
  if (typeof value === "string") return escapeUnprintable(JSON.stringify(value));
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  return `{${Object.entries(value)
    .map(([key, item]) => `${literal(key)}: ${literal(item)}`)
    .join(", ")}}`;
}

function documented(statement: string, note: string): string {
  return note ? `${statement}\n${docstring(note)}` : statement;
}

function docstring(text: string): string {
  const escaped = escapeUnprintable(text.replaceAll("\\", "\\\\").replace(/"(?="|$)/g, '\\"'));
  return `"""${escaped}${text.includes("\n") ? "\n" : ""}"""`;
}

/** Control characters, line separators and direction marks would change how the file parses or reads. */
function escapeUnprintable(text: string): string {
  const unprintable = /(?!\n)[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
  return text.replace(unprintable, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function indent(text: string): string {
  return text.replace(/(?<=^|\n)(?=[^\n])/g, "    ");
}
