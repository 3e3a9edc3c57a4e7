import type { ApiDeclaration } from "../../runtime/app/declaration.js";
import type { JsonSchema } from "../../runtime/core/json-schema.js";
import type { Language } from "../../runtime/core/tool.js";
import type { HostDeclaration } from "../../runtime/sandbox/functions/host-declaration.js";
import { LANGUAGES } from "../../runtime/sandbox/languages.js";
import { distinctIdentifiers } from "../../runtime/sandbox/stubs/distinct-names.js";
import { AGENT_PARAMETERS } from "../../runtime/tools/agent-declaration.js";
import { descriptionOf } from "../../runtime/tools/api/operation.js";
import { resultSchemaOf } from "../../runtime/tools/api/reply-headers.js";
import { BUILT_IN_TOOLS, webSearch } from "../../runtime/tools/built-in.js";
import { withDefinitions } from "../../runtime/values/schema/refs.js";
import { headerFor } from "../header.js";
import type { Spec } from "../ir.js";
import { hostFunctionsOf, languageOf } from "../ir-queries.js";
import { JsonSchemas } from "../json-schemas.js";
import { resultOf } from "../typing/results.js";
import { functionDeclaration } from "./declaration.js";
import { renderTemplate } from "./template.js";

/** Code cannot call the built-in search, so a `web_search` that it lists is the spec's own. */
const CALLABLE_BUILT_INS = [...BUILT_IN_TOOLS.keys()].filter((name) => name !== webSearch.name);

const EXTENSIONS = [
  ["python", "pyi"],
  ["javascript", "d.ts"],
] as const satisfies readonly [Language, string][];

/**
 * Returns a file of stubs, by its extension, for each language in which some sandbox has host functions. The same
 * renderer describes them to the model, so the two agree.
 */
export function emitStubs(spec: Spec): Map<string, string> {
  const files = new Map<string, string>();
  const schemas = new JsonSchemas(spec.types);
  for (const [language, extension] of EXTENSIONS) {
    const sandboxes = [...spec.sandboxes.values()].filter((sandbox) => languageOf(sandbox) === language);
    const listed = new Set(sandboxes.flatMap((sandbox) => hostFunctionsOf(sandbox, spec)));
    if (listed.size === 0) continue;
    const servers = [...spec.mcp].filter(([name]) => listed.has(name));
    const functions = [
      ...[...spec.functions.keys(), ...spec.agents.keys(), ...CALLABLE_BUILT_INS]
        .filter((name) => listed.has(name))
        .map((name) => declarationOf(name, spec, schemas)),
      ...servers.flatMap(([name, { tools = [] }]) => serverDeclarations(name, tools, language)),
      ...[...spec.apis].flatMap(([name, api]) => (listed.has(name) ? apiDeclarations(name, api, language) : [])),
    ];
    const openNamespaces = servers.flatMap(([name, { tools }]) => (tools?.length ? [] : [name]));
    const { imports, definitions } = LANGUAGES[language].stubs(functions, { openNamespaces });
    const values = { header: headerFor(spec.file), imports: imports.join("\n"), definitions };
    files.set(extension, renderTemplate(`stubs.${extension}`, values));
  }
  return files;
}

/** `name` is that of a function, an agent or a built-in tool. */
function declarationOf(name: string, spec: Spec, schemas: JsonSchemas): HostDeclaration {
  const whole = (schema: JsonSchema): JsonSchema => withDefinitions(schema, schemas.definitions);
  const declared = spec.functions.get(name);
  if (declared) {
    const { description = "", parameters, response } = functionDeclaration(declared, schemas);
    return { name, description, parameters: whole(parameters), response: response && whole(response) };
  }
  const builtIn = !spec.agents.has(name) && BUILT_IN_TOOLS.get(name);
  if (builtIn) return builtIn;
  const description = spec.agents.get(name)?.description ?? "";
  return { name, description, parameters: AGENT_PARAMETERS, response: whole(schemas.ofType(resultOf(name, spec))) };
}

/** Only the running server knows what its tools take and give. */
function serverDeclarations(namespace: string, tools: readonly string[], language: Language): HostDeclaration[] {
  const names = distinctIdentifiers(tools, LANGUAGES[language].identifierFor).values();
  return [...names].map((name) => ({ namespace, name, description: "", parameters: { type: "object" } }));
}

function apiDeclarations(namespace: string, api: ApiDeclaration, language: Language): HostDeclaration[] {
  const { operations, schemas = {} } = api;
  const names = distinctIdentifiers(Object.keys(operations), LANGUAGES[language].identifierFor);
  return Object.entries(operations).map(([tool, operation]) => {
    const result = resultSchemaOf(operation, api.replyHeaders);
    return {
      namespace,
      name: names.get(tool) ?? tool,
      description: descriptionOf(operation),
      parameters: withDefinitions(operation.parameters, schemas),
      response: result && withDefinitions(result, schemas),
    };
  });
}
