import { listed } from "../diagnostics/suggest.js";
import type { Section, Spec } from "../ir.js";
import { stemOf } from "../names.js";
import type * as Written from "../source/spec-types.js";
import { lowerAgent, lowerAgentLimits } from "./agents.js";
import { lowerApi } from "./apis.js";
import { lowerFunction, lowerToolset } from "./functions.js";
import type { Lowering } from "./lowering.js";
import { lowerMcpServer } from "./mcp.js";
import { lowerModel, referToModel } from "./models.js";
import { lowerPackages } from "./packages.js";
import { lowerSandbox } from "./sandboxes.js";
import { lowerDeclaredState, withInferredKeys } from "./state.js";
import { lowerTest } from "./tests.js";
import { lowerNamedTypes } from "./types.js";

/** Lowers whatever is valid, and reports what is wrong with each part alone. The checks then look across parts. */
export function lowerSpec(lowering: Lowering, written: Partial<Written.Spec>): Spec {
  const { source, project, imports } = lowering;
  const limits = lowerAgentLimits(lowering, written.defaults?.limits, ["defaults", "limits"]);
  const defaults = { ...written.defaults, limits };
  const each = <From, To>(
    section: Readonly<Record<string, From>> = {},
    lower: (lowering: Lowering, value: From, name: string) => To | undefined,
  ): Map<string, To> => {
    const lowered = Object.entries(section).map(([name, value]) => [name, lower(lowering, value, name)] as const);
    return new Map(lowered.filter((entry): entry is [string, To] => entry[1] !== undefined));
  };
  if (defaults.model !== undefined) referToModel(lowering, defaults.model, ["defaults", "model"]);
  lowering.packages = lowerPackages(lowering, written.sandboxes);
  const withImported = <Part extends Section>(section: Part, own: Spec[Part]): Spec[Part] =>
    new Map<string, unknown>([
      ...imports.flatMap((spec) => [...spec[section]] as [string, unknown][]),
      ...own,
    ]) as never;
  const functions = withImported("functions", each(written.functions, lowerFunction));
  const apis = withImported("apis", each(written.apis, lowerApi));
  const ownAgents = each(written.agents, (_, agent, name) => lowerAgent(lowering, agent, name, defaults, apis));
  const parts = {
    name: stemOf(source.file.path),
    file: source.file.path,
    folders: project.folders,
    packageName: project.packageName,
    root: lowerRoot(lowering, written),
    imports,
    models: withImported("models", each(written.models, lowerModel)),
    types: withImported("types", lowerNamedTypes(lowering, written.types)),
    state: lowerDeclaredState(lowering, written.state),
    functions,
    toolsets: withImported("toolsets", each(written.toolsets, lowerToolset)),
    mcp: withImported("mcp", each(written.mcp, lowerMcpServer)),
    apis,
    sandboxes: withImported("sandboxes", each(written.sandboxes, lowerSandbox)),
    agents: withImported("agents", ownAgents),
    handlers: lowering.handlers,
    tests: written.tests?.map((test, index) => lowerTest(lowering, test, ["tests", index])) ?? [],
  };
  return { ...parts, state: withInferredKeys(parts, source) };
}

function lowerRoot(lowering: Lowering, { root, tests }: Partial<Written.Spec>): string {
  const { source } = lowering;
  const agents = source.keysAt(["agents"]);
  if (root !== undefined) {
    lowering.refer("agent", root, ["root"]);
  } else if (agents.length > 1 && !source.isDamaged(["root"])) {
    const message = `say which agent a conversation starts at: set root to ${listed(agents.slice(0, 8), "or")}`;
    source.report("missing-root", { keyOf: ["agents"] }, message);
  } else if (agents.length === 0 && tests && !source.isDamaged(["agents"]) && !source.isDamaged(["root"])) {
    source.report("misplaced-key", { keyOf: ["tests"] }, "a library has no agent to test; add one, or set root");
  }
  return root ?? agents[0] ?? "";
}
