import { listed } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import { stemOf } from "../names.js";
import type * as Written from "../source/spec-types.js";
import { lowerAgent, lowerAgentLimits } from "./agents.js";
import { lowerFunction, lowerToolset } from "./functions.js";
import type { Lowering } from "./lowering.js";
import { lowerMcpServer } from "./mcp.js";
import { lowerModel, referToModel } from "./models.js";
import { lowerPackages } from "./packages.js";
import { lowerSandbox } from "./sandboxes.js";
import { lowerState } from "./state.js";
import { lowerTest } from "./tests.js";
import { lowerNamedTypes } from "./types.js";

/** Lowers whatever is valid, and reports what is wrong with each part alone. The checks then look across parts. */
export function lowerSpec(lowering: Lowering, written: Partial<Written.Spec>): Spec {
  const { source, project } = lowering;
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
  const functions = each(written.functions, lowerFunction);
  const agents = each(written.agents, (_, agent, name) => lowerAgent(lowering, agent, name, defaults));
  return {
    name: stemOf(source.file.path),
    file: source.file.path,
    folders: project.folders,
    packageName: project.packageName,
    root: lowerRoot(lowering, written.root),
    models: each(written.models, lowerModel),
    types: lowerNamedTypes(lowering, written.types),
    state: lowerState(lowering, written.state, agents),
    functions,
    toolsets: each(written.toolsets, lowerToolset),
    mcp: each(written.mcp, lowerMcpServer),
    sandboxes: each(written.sandboxes, lowerSandbox),
    agents,
    handlers: lowering.handlers,
    tests: written.tests?.map((test, index) => lowerTest(lowering, test, ["tests", index])) ?? [],
  };
}

function lowerRoot(lowering: Lowering, root: string | undefined): string {
  const agents = [...lowering.declared("agents")];
  if (root !== undefined) {
    if (agents.length > 0) lowering.refer("agent", root, ["root"]);
  } else if (agents.length > 1 && !lowering.source.isDamaged(["root"])) {
    lowering.source.report(
      "missing-root",
      { keyOf: ["agents"] },
      `say which agent a conversation starts at: set root to ${listed(agents.slice(0, 8), "or")}`,
    );
  }
  return root ?? agents[0] ?? "";
}
