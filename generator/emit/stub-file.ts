import { LANGUAGES } from "../../runtime/sandbox/languages.js";
import { withDefinitions } from "../../runtime/values/schema-refs.js";
import { headerFor } from "../header.js";
import type { Spec } from "../ir.js";
import { hostFunctionsOf } from "../ir-queries.js";
import { JsonSchemas } from "../json-schemas.js";
import { functionDeclaration } from "./declaration.js";
import { renderTemplate } from "./template.js";

/**
 * Returns the `.pyi` of all host functions, if there are any. The same renderer describes them to the model, so the two
 * agree.
 */
export function emitStubs(spec: Spec): string | undefined {
  const listed = hostFunctionsOf(spec);
  if (listed.size === 0) return undefined;
  const schemas = new JsonSchemas(spec.types);
  const functions = [...spec.functions]
    .filter(([name]) => listed.has(name))
    .map(([name, declared]) => {
      const { description = "", parameters, response } = functionDeclaration(declared, schemas);
      return {
        name,
        description,
        parameters: withDefinitions(parameters, schemas.definitions),
        response: response && withDefinitions(response, schemas.definitions),
      };
    });
  const { imports, definitions } = LANGUAGES.python.stubs(functions);
  return renderTemplate("stubs.pyi", {
    header: headerFor(spec.file),
    statements: [...imports, ...definitions],
  });
}
