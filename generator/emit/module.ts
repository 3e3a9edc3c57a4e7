import type * as TsMorph from "ts-morph";
import { scopeOf } from "../../runtime/core/state.js";
import { headerFor } from "../header.js";
import type { Spec } from "../ir.js";
import { defaultOf, outputsOf } from "../ir-queries.js";
import { argsTypeName, type ModuleNames, moduleNames, typeName } from "../names.js";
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

/** A spec's TypeScript module, which holds its types, its declaration as plain data, and one factory. */
export function emitModule(spec: Spec): string {
  const names = moduleNames(spec.name);
  const types = new TypeScriptTypes(spec.types);
  const agentNames = unionOf([...spec.agents.keys()].map(stringLiteral));
  const text = printModule([
    {
      kind: StructureKind.ImportDeclaration,
      leadingTrivia: `// ${headerFor(spec.file)}\n\n`,
      namespaceImport: "adk",
      moduleSpecifier: "adk-gen",
    },
    ...[...spec.types].map(([name, shape]) => alias(typeName(name), types.of(shape.type), types.docs(shape))),
    ...[...spec.functions].map(([name, { params }]) =>
      alias(argsTypeName(name), types.object(params, true), `The arguments of \`${name}\`.`),
    ),
    alias(names.state, stateType(spec, types), "The keys of `ctx.state`."),
    alias(names.output, outputType(spec, types), "What `ask().output` can hold."),
    ...(hasCustomAgent(spec) ? [alias(names.agentName, agentNames, "The agents that a custom agent can run.")] : []),
    handlersInterface(spec, names, types),
    {
      kind: StructureKind.VariableStatement,
      isExported: true,
      declarationKind: VariableDeclarationKind.Const,
      declarations: [{ name: "declaration", type: "adk.AppDeclaration", initializer: DATA_SLOT }],
    },
    factory(spec, names),
  ]);
  return text.replace(DATA_SLOT, () => literal(declarationOf(spec), isSpread));
}

/** Each grant stands on a line of its own, so that a wider one is a one-line diff. */
function isSpread([section, _entry, key, ...deeper]: readonly string[]): boolean {
  if (section === "folders" || deeper.length > 0) return false;
  if (key === undefined) return section !== "state" && section !== "models";
  return ["mounts", "env", "headers", "functions", "packages", "tools", "transfer", "scopes"].includes(key);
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
  return unionOf(outputsOf(spec.root, spec).map(({ type }) => types.of(type, true))) || "never";
}

function hasCustomAgent(spec: Spec): boolean {
  return [...spec.agents.values()].some(({ kind }) => kind === "custom");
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
  const options =
    spec.handlers.size > 0
      ? { type: `adk.AppOptions<${names.handlers}>` }
      : { type: `adk.OptionalAppOptions<${names.handlers}>`, initializer: "{}" };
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
