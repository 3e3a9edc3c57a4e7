import { pascalCase } from "../../values/names.js";
import { flattened } from "../../values/schema/merge.js";
import { objectRoot } from "../../values/schema/object-root.js";
import { type HostDeclaration, pathOf } from "../functions/host-declaration.js";
import type { Signature, StubLanguage } from "./dialect.js";
import { noteOn } from "./notes.js";
import { TypeWriter } from "./type-writer.js";

export interface Stubs {
  /** The statements that a file needs before the definitions. */
  readonly imports: readonly string[];
  /** Types first, then functions, then namespaces. */
  readonly definitions: readonly string[];
}

const ANY_FUNCTION = { description: "", parameters: { type: "object" } } as const;

/** Given for a whole file, which also declares what the sandbox itself defines. */
export interface StubFile {
  /** The namespaces whose functions are known only at run time. */
  readonly openNamespaces: readonly string[];
}

/** Host functions as stubs. A tool's description, a search's results and the generated file all come from here. */
export function writeStubs(language: StubLanguage, functions: readonly HostDeclaration[], file?: StubFile): Stubs {
  const open = file?.openNamespaces ?? [];
  const globals = new Set([...functions.map(({ namespace, name }) => namespace ?? name), ...open]);
  const types = new TypeWriter(language, globals);
  const { dialect } = types;
  const flat: string[] = [];
  const namespaces = new Map<string, Signature[]>();
  for (const declared of functions) {
    const { namespace } = declared;
    const signature = signatureOf(declared, types);
    if (namespace === undefined) flat.push(dialect.function(signature));
    else namespaces.set(namespace, [...(namespaces.get(namespace) ?? []), signature]);
  }
  const held = [
    ...[...namespaces].map(([name, signatures]) => dialect.namespace(name, signatures)),
    ...open.map((name) => dialect.openNamespace(name, signatureOf({ name, ...ANY_FUNCTION }, types))),
  ];
  // A host function wins over a built-in of its name.
  const builtIns = Object.entries(file ? dialect.builtIns : {}).flatMap(([name, write]) =>
    globals.has(name) ? [] : [write()],
  );
  const definitions = [...types.declarations, ...flat, ...held, ...builtIns];
  return { imports: dialect.imports(), definitions: file ? definitions.map(dialect.exported) : definitions };
}

function signatureOf(declared: HostDeclaration, types: TypeWriter): Signature {
  const { name, description, parameters, response = {} } = declared;
  const root = objectRoot(parameters);
  const hint = pascalCase(pathOf(declared));
  return {
    name,
    description: [description.trim(), root === parameters ? "" : root.description].filter(Boolean).join("\n\n"),
    parameters: types.members(root, hint, parameters),
    result: types.type(response, `${hint}Result`, response),
    resultNote: noteOn(flattened(response, response)),
  };
}
