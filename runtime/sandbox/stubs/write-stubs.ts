import { pascalCase } from "../../values/names.js";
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

/** Host functions as stubs. A tool's description, a search's results and the generated file all come from here. */
export function writeStubs(language: StubLanguage, functions: readonly HostDeclaration[]): Stubs {
  const types = new TypeWriter(
    language,
    functions.map(({ namespace, name }) => namespace ?? name),
  );
  const { dialect } = types;
  const flat: string[] = [];
  const namespaces = new Map<string, Signature[]>();
  for (const declared of functions) {
    const { namespace } = declared;
    const signature = signatureOf(declared, types);
    if (namespace === undefined) flat.push(dialect.function(signature));
    else namespaces.set(namespace, [...(namespaces.get(namespace) ?? []), signature]);
  }
  const held = [...namespaces].map(([name, signatures]) => dialect.namespace(name, signatures));
  return { imports: dialect.imports(), definitions: [...types.declarations, ...flat, ...held] };
}

function signatureOf(declared: HostDeclaration, types: TypeWriter): Signature {
  const { name, description, parameters, response = {} } = declared;
  const hint = pascalCase(pathOf(declared));
  return {
    name,
    description: description.trim(),
    parameters: types.members(parameters, hint, parameters),
    result: types.type(response, `${hint}Result`, response),
    resultNote: noteOn(response),
  };
}
