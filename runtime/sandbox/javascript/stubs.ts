import type { Json } from "../../core/json.js";
import { printable } from "../../values/printable.js";
import type { Dialect, Members, Signature, StubLanguage } from "../stubs/dialect.js";
import { BUILT_IN_NOTES, indent, noteWithDefault } from "../stubs/notes.js";
import { docLine, memberName } from "./escape.js";
import { javascriptIdentifierFor, javascriptNameProblem } from "./names.js";

/** The identifiers that TypeScript refuses as a type's name, or reads as an operator there. */
const TYPE_WORDS: ReadonlySet<string> = new Set(
  `abstract any as asserts bigint boolean infer intrinsic keyof never number object readonly string symbol unique
  unknown`.split(/\s+/),
);
const STEP = "  ";

const DIALECT: Dialect = {
  scalars: { string: "string", integer: "number", number: "number", boolean: "boolean", null: "null" },
  imports: () => [],
  oneOf: (values) => [...new Set(values.map(literal))].join(" | "),
  list: (item) => (item.includes(" | ") ? `(${item})[]` : `${item}[]`),
  map: (value) => `{ [key: string]: ${value} }`,
  alias: (name, type, note) => documented(`type ${name} = ${type};`, note),
  // Unlike an interface, an alias can be given where any JSON is wanted.
  record: (name, fields, description) => documented(`type ${name} = ${objectType(fields)};`, description),
  function: (signature) => functionOf(signature, "declare function"),
  namespace(name, functions) {
    const members = functions.map((signature) => functionOf(signature, "function"));
    return `declare namespace ${name} {\n${indent(members.join("\n\n"), STEP)}\n}`;
  },
  openNamespace(name, { parameters, result }) {
    const type = DIALECT.map(`(args?: ${objectType(parameters)}) => Promise<${result}>`);
    return documented(`declare const ${name}: ${type};`, BUILT_IN_NOTES.openNamespace);
  },
  builtIns: {
    HostFunctionError: () => documented("declare class HostFunctionError extends Error {}", BUILT_IN_NOTES.error),
    search_functions: () =>
      documented("declare function search_functions(query: string): Promise<string>;", BUILT_IN_NOTES.search),
  },
  // Each line of a doc comment starts with a space or a slash.
  exported: (definition) => definition.replace(/^(?=\w)/m, "export "),
};

/** JavaScript's stubs are TypeScript declarations. */
export const JAVASCRIPT_STUBS: StubLanguage = {
  typeName(wanted) {
    const name = javascriptIdentifierFor(wanted);
    return TYPE_WORDS.has(name) || javascriptNameProblem(name) ? `${name}_` : name;
  },
  dialect: () => DIALECT,
};

function functionOf({ name, description, parameters, result, resultNote }: Signature, keyword: string): string {
  const { listed, others } = parameters;
  const mark = listed.some(({ required }) => required) ? "" : "?";
  const args = listed.length > 0 || others ? `args${mark}: ${objectType(parameters)}` : "";
  const text = [description, resultNote && `Returns: ${resultNote}`].filter(Boolean).join("\n\n");
  return documented(`${keyword} ${name}(${args}): Promise<${result}>;`, text);
}

function objectType({ listed, others }: Members): string {
  if (listed.length === 0) return DIALECT.map(others ?? "never");
  const members = listed.map((member) => ({
    text: `${memberName(member.key)}${member.required ? "" : "?"}: ${member.type}`,
    note: noteWithDefault(member, literal),
  }));
  // An index signature must admit the listed members too.
  if (others) members.push({ text: "[key: string]: unknown", note: "" });
  if (members.every(({ note }) => !note)) return `{ ${members.map(({ text }) => text).join("; ")} }`;
  return `{\n${indent(members.map(({ text, note }) => documented(`${text};`, note)).join("\n"), STEP)}\n}`;
}

function literal(value: Json): string {
  return printable(JSON.stringify(value));
}

function documented(statement: string, note: string): string {
  if (!note) return statement;
  const lines = note.split("\n").map(docLine);
  if (lines.length === 1) return `/** ${lines[0]} */\n${statement}`;
  return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join("\n")}\n */\n${statement}`;
}
