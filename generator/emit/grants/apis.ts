import type { ApiDeclaration } from "../../../runtime/app/declaration.js";
import { isFromLocals } from "../../../runtime/app/env-headers.js";
import { type ApiOperation, mayNeedApproval } from "../../../runtime/tools/api/operation.js";
import { markdownCode as code } from "../escape.js";
import { conditionsOf, type Grant, grant, originOf, shown, via } from "./grant.js";

/** With `only`, the grants of that one operation. */
export function apiGrants(name: string, api: ApiDeclaration, only?: string): Grant[] {
  const operations = Object.entries(api.operations).filter(([tool]) => (only ?? tool) === tool);
  return via(name, [
    ...operations.map(([tool, operation]) => operationGrant(tool, operation, api)),
    ...Object.entries(api.headers ?? {}).map(([header, value]) =>
      grant(
        "pass on",
        `the header ${code(header)}${isFromLocals(value) ? `, from the run's ${code(`locals.${value.fromLocals}`)}` : originOf(value)}`,
      ),
    ),
    ...(api.replyHeaders ?? []).map((header) => grant("read", `the header ${code(header)} of each reply`)),
  ]);
}

function operationGrant(tool: string, operation: ApiOperation, { baseUrl, approval }: ApiDeclaration): Grant {
  const { method, path, body } = operation;
  const sendsFiles = body?.file || Object.values(body?.fields ?? {}).some(({ file }) => file);
  const asked = typeof approval === "object" ? approval : "always";
  return grant(
    "call",
    `${code(`${method} ${path}`)} at ${code(shown(operation.baseUrl ?? baseUrl))}, as ${code(tool)}` +
      (sendsFiles ? ", with any artifact" : "") +
      (mayNeedApproval(approval, operation) ? conditionsOf({ approval: asked }) : ""),
  );
}
