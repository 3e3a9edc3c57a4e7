import type { ApiDeclaration } from "../../../runtime/app/declaration.js";
import { markdownCode as code } from "../escape.js";
import { type Grant, grant, via } from "./grant.js";

/** With `only`, the grants of that one operation. */
export function apiGrants(name: string, api: ApiDeclaration, only?: string): Grant[] {
  const operations = Object.entries(api.operations).filter(([tool]) => (only ?? tool) === tool);
  return via(
    name,
    operations.map(([, { method, path }]) => grant("call", code(`${method} ${path}`))),
  );
}
