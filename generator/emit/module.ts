import type * as TsMorph from "ts-morph";
import { modelNamesOf } from "../../runtime/app/named-models.js";
import { scopeOf } from "../../runtime/core/state.js";
import { headerFor } from "../header.js";
import type { Section, Spec } from "../ir.js";
import { defaultOf, importedFrom, isLibrary, outputsOf, specsWithHandlers } from "../ir-queries.js";
import { argsTypeName, type ModuleNames, moduleNames, typeName } from "../names.js";
import { lastValuesOf } from "../typing/results.js";
import { declarationOf } from "./declaration.js";
import { docsOf, memberName, stringLiteral } from "./escape.js";
import { handlerType } from "./handler-types.js";
import { literal } from "./literal.js";
import { printModule, StructureKind, VariableDeclarationKind } from "./print.js";
import { TypeScriptTypes, unionOf } from "./typescript-types.js";

/**
 * Stands for the declaration's data while the module is printed, since ts-morph parses all that it prints and the data
 * is most of a module. Text from a spec cannot be mistaken for it, because its control characters are escaped.
 */
const DATA_SLOT = '"\0"';

const DECLARATION: TsMorph.VariableStatementStructure = {
  kind: StructureKind.VariableStatement,
  isExported: true,
  declarationKind: VariableDeclarationKind.Const,
  declarations: [{ name: "declaration", type: "adk.AppDeclaration", initializer: DATA_SLOT }],
};

/** A spec's TypeScript module, which holds its types and, unless it is a library, its declaration as plain data and one factory. */
export function emitModule(spec: Spec): string {
  const names = moduleNames(spec.name);
  const types = new TypeScriptTypes(spec.types);
  const agentNames = unionOf([...spec.agents.keys()].map(stringLiteral));
  const own = <Entry>(section: Section, entries: ReadonlyMap<string, Entry>): [string, Entry][] =>
    [...entries].filter(([name]) => !importedFrom(spec, section, name));
  const isApp = !isLibrary(spec);
  const statements: TsMorph.StatementStructures[] = [
    ...own("types", spec.types).map(([name, shape]) => alias(typeName(name), types.of(shape.type), types.docs(shape))),
    ...own("functions", spec.functions).map(([name, { params }]) =>
      alias(argsTypeName(name), types.object(params, true), `The arguments of \`${name}\`.`),
    ),
    alias(names.state, stateType(spec, types), "The keys of `ctx.state`."),
    ...(isApp ? [alias(names.output, outputType(spec, types), "What `ask().output` can hold.")] : []),
    ...(hasCustomAgent(spec) ? [alias(names.agentName, agentNames, "The agents that a custom agent can run.")] : []),
    handlersInterface(spec, names, types),
    ...(isApp ? [DECLARATION, factory(spec, names)] : []),
  ];
  const text = printModule([...importsOf(spec, types, statements), ...statements]);
  const header = `// ${headerFor(spec.file)}\n\n`;
  return header + (isApp ? text.replace(DATA_SLOT, () => literal(declarationOf(spec), isSpread)) : text);
}

/** A module imports only what it uses, which a project's compiler may insist on. */
function importsOf(
  spec: Spec,
  types: TypeScriptTypes,
  statements: readonly TsMorph.StatementStructures[],
): TsMorph.ImportDeclarationStructure[] {
  const kind = StructureKind.ImportDeclaration;
  const isApp = !isLibrary(spec);
  const others = spec.imports.flatMap((imported) => {
    const used = [...types.used].filter((name) => importedFrom(spec, "types", name) === imported).map(typeName);
    const handlers = isApp && imported.handlers.size > 0 ? [moduleNames(imported.name).handlers] : [];
    const namedImports = [...used, ...handlers].sort();
    return namedImports.length > 0
      ? [{ kind, isTypeOnly: true, namedImports, moduleSpecifier: `./${imported.name}.js` } as const]
      : [];
  });
  const usesAdk = isApp || spec.handlers.size > 0 || JSON.stringify(statements).includes("adk.Json");
  return [
    ...(usesAdk ? [{ kind, isTypeOnly: !isApp, namespaceImport: "adk", moduleSpecifier: "adk-gen" } as const] : []),
    ...others,
  ];
}

/** Each grant stands on a line of its own, so that a wider one is a one-line diff. */
function isSpread([section, _entry, key, ...deeper]: readonly string[]): boolean {
  if (section === "folders" || deeper.length > 0) return false;
  if (key === undefined) return section !== "state" && section !== "models";
  return [
    "mounts",
    "env",
    "headers",
    "functions",
    "packages",
    "tools",
    "transfer",
    "scopes",
    "operations",
    "fallback",
  ].includes(key);
}

/** Object types are aliases and not interfaces, since only an alias is assignable to `Json`. */
function alias(name: string, type: string, docs: string): TsMorph.TypeAliasDeclarationStructure {
  return { kind: StructureKind.TypeAlias, docs: docsOf(docs), isExported: true, name, type };
}

function stateType(spec: Spec, types: TypeScriptTypes): string {
  if (spec.state.size === 0) return "{ [key in never]: never }";
  // A `temp:` key is empty after a resume, so it is optional even when the spec requires it.
  const fields = [...spec.state.values()].map((key) => ({
    ...key,
    optional: (key.optional || scopeOf(key.name) === "temp") && defaultOf(key, spec.types) === undefined,
  }));
  return types.object(fields, false);
}

function outputType(spec: Spec, types: TypeScriptTypes): string {
  const outputs = [...outputsOf(spec.root, spec).map(({ type }) => type), ...lastValuesOf(spec.root, spec)];
  return unionOf(outputs.map((type) => types.of(type, true))) || "never";
}

function hasCustomAgent(spec: Spec): boolean {
  return [...spec.handlers.values()].some(([use]) => use?.role === "custom");
}

function handlersInterface(
  spec: Spec,
  names: ModuleNames,
  types: TypeScriptTypes,
): TsMorph.InterfaceDeclarationStructure {
  const properties = [...spec.handlers].map(([name, uses]) => {
    const { type, docs } = handlerType(uses[0]?.role ?? "function", uses, spec, names, types);
    return { docs: docsOf(docs), isReadonly: true, name: memberName(name), type };
  });
  // An empty interface would admit any handler.
  const indexSignatures =
    properties.length === 0 ? [{ isReadonly: true, keyName: "name", keyType: "string", returnType: "never" }] : [];
  return { kind: StructureKind.Interface, isExported: true, name: names.handlers, properties, indexSignatures };
}

function factory(spec: Spec, names: ModuleNames): TsMorph.FunctionDeclarationStructure {
  const needed = specsWithHandlers(spec);
  const models = unionOf(modelNamesOf(spec.models, spec.agents.values()).map(stringLiteral)) || "never";
  const options =
    needed.length > 0
      ? { type: `adk.AppOptions<${needed.map(({ name }) => moduleNames(name).handlers).join(" & ")}, ${models}>` }
      : { type: `adk.OptionalAppOptions<${names.handlers}, ${models}>`, initializer: "{}" };
  return {
    kind: StructureKind.Function,
    docs: docsOf(spec.agents.get(spec.root)?.description),
    isExported: true,
    name: names.factory,
    parameters: [{ name: "options", ...options }],
    returnType: `adk.Agent<${names.output}, ${names.state}>`,
    statements: ["return adk.createAgent(declaration, options);"],
  };
}
