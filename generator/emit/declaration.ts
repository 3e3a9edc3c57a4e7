import type { AgentDeclaration, AppDeclaration, FunctionDeclaration } from "../../runtime/app/declaration.js";
import type { StateKeyDeclaration } from "../../runtime/core/state.js";
import { compact } from "../../runtime/values/json.js";
import type { AgentSpec, FunctionSpec, Spec } from "../ir.js";
import { isRequired } from "../ir-queries.js";
import { JsonSchemas } from "../json-schemas.js";
import { mapValues, unlessEmpty } from "../records.js";

/** Returns the data that a spec's generated module holds. A module whose data differs from this is stale. */
export function declarationOf(spec: Spec): AppDeclaration {
  const schemas = new JsonSchemas(spec.types);
  return compact<AppDeclaration>({
    name: spec.name,
    root: spec.root,
    folders: spec.folders,
    packageName: hasPaths(spec) ? spec.packageName : undefined,
    models: unlessEmpty(Object.fromEntries(spec.models)),
    types: unlessEmpty(schemas.definitions),
    state: unlessEmpty(
      mapValues(spec.state, (key) =>
        compact<StateKeyDeclaration>({
          schema: schemas.ofStateKey(key),
          required: isRequired(key, spec.types) || undefined,
          client: key.client || undefined,
        }),
      ),
    ),
    functions: unlessEmpty(mapValues(spec.functions, (declared) => functionDeclaration(declared, schemas))),
    toolsets: unlessEmpty(Object.fromEntries(spec.toolsets)),
    mcp: unlessEmpty(Object.fromEntries(spec.mcp)),
    apis: unlessEmpty(Object.fromEntries(spec.apis)),
    sandboxes: unlessEmpty(Object.fromEntries(spec.sandboxes)),
    agents: mapValues(spec.agents, (agent) => agentDeclaration(agent, schemas)),
  });
}

function hasPaths({ sandboxes, mcp }: Spec): boolean {
  return (
    [...mcp.values()].some((server) => "command" in server) ||
    [...sandboxes.values()].some(
      ({ mounts = {}, packages = [] }) => Object.keys(mounts).length > 0 || packages.some(({ path }) => path),
    )
  );
}

export function functionDeclaration(
  { description, params, returns, ...rest }: FunctionSpec,
  schemas: JsonSchemas,
): FunctionDeclaration {
  const parameters = schemas.ofType({ kind: "object", fields: params });
  return compact<FunctionDeclaration>({
    description,
    parameters,
    response: returns && schemas.ofShape(returns),
    ...rest,
  });
}

function agentDeclaration(agent: AgentSpec, schemas: JsonSchemas): AgentDeclaration {
  return agent.kind === "model"
    ? compact<AgentDeclaration>({ ...agent, output: agent.output && schemas.ofShape(agent.output) })
    : agent;
}
