import type { Json } from "../../core/json.js";
import { pascalCase } from "../../values/names.js";
import { printable, stringLiteral } from "../../values/printable.js";
import type { Dialect, Members, Signature, StubLanguage, StubScope } from "../stubs/dialect.js";
import { BUILT_IN_NOTES, indent, noteWithDefault } from "../stubs/notes.js";
import { isPythonIdentifier, PYTHON_BUILTINS, positionalCount, pythonParameterNames } from "./names.js";

export const PYTHON_STUBS: StubLanguage = {
  typeName(wanted) {
    const word = wanted.normalize("NFKC").replace(/\P{XID_Continue}/gu, "_");
    const name = /^\p{XID_Start}/u.test(word) ? word : `T${word}`;
    return isPythonIdentifier(name) && !PYTHON_BUILTINS.has(name) ? name : `${name}_`;
  },
  dialect: (scope) => new PythonDialect(scope),
};

/** These keep their names, and a type that wants one gives way. */
const USUAL_IMPORTS = ["Literal", "NotRequired", "TypedDict"];
const STEP = "    ";

const GATHER_NOTE = `Makes calls of host functions at the same time, and returns their results in order.

Each call is a \`functools.partial(function, ...)\`. Give them one by one, or as one iterable.
With \`return_exceptions\`, a call that fails gives its exception in place of a result.`;

class PythonDialect implements Dialect {
  readonly scalars = { string: "str", integer: "int", number: "float", boolean: "bool", null: "None" };
  readonly builtIns = {
    HostFunctionError: () => block("class HostFunctionError(RuntimeError)", BUILT_IN_NOTES.error),
    search_functions: () => block("def search_functions(query: str) -> str", BUILT_IN_NOTES.search),
    gather: () => {
      const any = this.#typing("Any");
      const call = `${this.#imported("functools", "partial")}[${any}]`;
      const calls = `${call} | ${this.#imported("collections.abc", "Iterable")}[${call}]`;
      return block(`def gather(*calls: ${calls}, return_exceptions: bool = False) -> list[${any}]`, GATHER_NOTE);
    },
  };
  readonly #scope: StubScope;
  readonly #localNames: Map<string, string>;
  readonly #imports = new Map<string, Set<string>>();

  constructor(scope: StubScope) {
    this.#scope = scope;
    this.#localNames = new Map(USUAL_IMPORTS.map((name) => [name, scope.claim(name)]));
  }

  imports(): string[] {
    return [...this.#imports].map(([module, names]) => `from ${module} import ${[...names].sort().join(", ")}`).sort();
  }

  oneOf(values: readonly Json[]): string {
    // `Literal` cannot hold a float.
    const exact = values.filter((value) => typeof value !== "number" || Number.isSafeInteger(value));
    const literals = exact.length > 0 ? [`${this.#typing("Literal")}[${exact.map(literal).join(", ")}]`] : [];
    return [...literals, ...(exact.length < values.length ? [this.scalars.number] : [])].join(" | ");
  }

  list(item: string): string {
    return `list[${item}]`;
  }

  map(value: string): string {
    return `dict[str, ${value}]`;
  }

  alias(name: string, type: string, note: string): string {
    return documented(`type ${name} = ${type}`, note);
  }

  record(name: string, { listed }: Members, description: string): string {
    const fields = listed.map((field) => ({
      key: field.key,
      type: field.required ? field.type : `${this.#typing("NotRequired")}[${field.type}]`,
      note: noteWithDefault(field, literal),
    }));
    const base = this.#typing("TypedDict");
    // A class body cannot hold every key: it mangles `__x`, and a field named like a type would hide that type.
    const words = new Set(fields.flatMap(({ type }) => wordsOf(type)));
    if (fields.every(({ key }) => isPythonIdentifier(key) && !key.startsWith("__") && !words.has(key))) {
      const body = fields.map(({ key, type, note }) => documented(`${key}: ${type}`, note)).join("\n");
      const blocks = [description && docstring(description), body].filter(Boolean).join("\n\n");
      return `class ${name}(${base}):\n${indent(blocks || "pass", STEP)}`;
    }
    const body = fields.map(({ key, type }) => `${STEP}${literal(key)}: ${type},\n`).join("");
    const notes = fields.flatMap(({ key, note }) => (note ? [`${key}: ${note}`] : []));
    return documented(`${name} = ${base}("${name}", {\n${body}})`, [description, ...notes].join("\n").trim());
  }

  function({ name, description, parameters, result, resultNote }: Signature): string {
    const names = pythonParameterNames(parameters.listed.map(({ key }) => key));
    const notes = parameters.listed.flatMap(({ key, note }) => (note ? [`${names.get(key)}: ${note}`] : []));
    const sections = [
      description,
      notes.length > 0 && `Args:\n${indent(notes.join("\n"), STEP)}`,
      resultNote && `Returns:\n${indent(resultNote, STEP)}`,
    ];
    const head = `def ${name}(${parameterList(parameters, names)}) -> ${result}`;
    return block(head, sections.filter(Boolean).join("\n\n"));
  }

  namespace(name: string, functions: readonly Signature[]): string {
    const methodNames = new Set(functions.map((method) => method.name));
    const methods = functions.map((method) => {
      // In a class, a method such as `list` hides the type of that name, which then needs an alias outside.
      const visible = (type: string, part: string): string =>
        wordsOf(type).some((word) => methodNames.has(word))
          ? this.#scope.alias(pascalCase(`${name}_${method.name}_${part}`), type)
          : type;
      const { listed, others } = method.parameters;
      const parameters = {
        listed: listed.map((parameter) => ({ ...parameter, type: visible(parameter.type, parameter.key) })),
        others: others && visible(others, "value"),
      };
      return `@staticmethod\n${this.function({ ...method, parameters, result: visible(method.result, "result") })}`;
    });
    return `class ${name}:\n${indent(methods.join("\n\n"), STEP)}`;
  }

  openNamespace(name: string, { result }: Signature): string {
    const type = this.#scope.claim(`${pascalCase(name)}Functions`);
    const method = `def __getattr__(self, name: str) -> ${this.#imported("collections.abc", "Callable")}[..., ${result}]`;
    return `${block(`class ${type}`, BUILT_IN_NOTES.openNamespace)}\n\n${STEP}${method}: ...\n\n${name}: ${type}`;
  }

  exported(definition: string): string {
    return definition;
  }

  #typing(name: string): string {
    return this.#imported("typing", name);
  }

  /** Returns the local name, since a host function may have taken the usual one. */
  #imported(module: string, name: string): string {
    const local = this.#localNames.get(name) ?? this.#scope.claim(name);
    this.#localNames.set(name, local);
    const names = this.#imports.get(module) ?? new Set();
    this.#imports.set(module, names.add(local === name ? name : `${name} as ${local}`));
    return local;
  }
}

/** A function or a class whose body is only its documentation. */
function block(head: string, text: string): string {
  return `${head}:${text ? `\n${indent(docstring(text), STEP)}` : " ..."}`;
}

function parameterList({ listed, others }: Members, names: ReadonlyMap<string, string>): string {
  const written = listed.map(({ key, type, required, default: fallback }) => {
    const parameter = `${names.get(key)}: ${type}`;
    return required ? parameter : `${parameter} = ${fallback === undefined ? "..." : literal(fallback)}`;
  });
  const required = listed.flatMap((parameter) => (parameter.required ? [parameter.key] : []));
  const positional = positionalCount([...names.keys()], required);
  const keywords = [...names.values()];
  // Before the `*`, type checkers take `__x` for positional-only, and refuse it after another name.
  const star = keywords.findIndex((keyword, index) => index >= positional || /^__(?!.*__$)/.test(keyword));
  if (star >= 0) written.splice(star, 0, "*");
  let rest = "kwargs";
  while (keywords.includes(rest)) rest += "_";
  return [...written, ...(others ? [`**${rest}: ${others}`] : [])].join(", ");
}

function wordsOf(type: string): string[] {
  return type.split(/[[\]|, ]+/);
}

function literal(value: Json): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return String(value);
  if (typeof value === "string") return stringLiteral(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  return `{${Object.entries(value)
    .map(([key, item]) => `${literal(key)}: ${literal(item)}`)
    .join(", ")}}`;
}

function documented(statement: string, note: string): string {
  return note ? `${statement}\n${docstring(note)}` : statement;
}

function docstring(text: string): string {
  const lines = text
    .replaceAll("\\", "\\\\")
    .replace(/"(?="|$)/g, '\\"')
    .split("\n");
  return `"""${lines.map(printable).join("\n")}${lines.length > 1 ? "\n" : ""}"""`;
}
