import { scopeOf } from "../../runtime/core/state.js";
import { quote } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import { defaultOf, edgesOf, runnableFrom, toolsOf } from "../ir-queries.js";
import type { Lowering } from "../lower/lowering.js";

/** Warnings about what is declared and never used, or used too early. They need a spec with no errors. */
export function checkUsage(spec: Spec, { source, stateReads }: Lowering): void {
  const reachable = runnableFrom(spec.root, spec);
  const agents = [...spec.agents.values()];
  for (const name of spec.agents.keys()) {
    if (!reachable.has(name))
      source.report(
        "unreachable-agent",
        { keyOf: ["agents", name] },
        `nothing leads from ${quote(spec.root)} to the agent ${quote(name)}`,
      );
  }

  const listed = new Set([
    ...agents.flatMap((agent) => toolsOf(agent, spec)),
    ...[...spec.toolsets.values()].flatMap(({ tools }) => tools),
    ...[...spec.sandboxes.values()].flatMap(({ functions = [] }) => functions),
  ]);
  for (const name of spec.functions.keys()) {
    if (!listed.has(name))
      source.report(
        "unused-function",
        { keyOf: ["functions", name] },
        `no agent, toolset or sandbox lists the function ${quote(name)}`,
      );
  }

  const saved = new Set(agents.map((agent) => agent.kind === "model" && agent.saveAs));
  for (const { agent, key, optional, where } of stateReads) {
    const declared = spec.state.get(key);
    const outlivesSession = scopeOf(key) === "user" || scopeOf(key) === "app";
    const mayBeUnset = declared?.optional && defaultOf(declared, spec.types) === undefined && !outlivesSession;
    if (optional || !mayBeUnset || !saved.has(key) || !reachable.has(agent) || firstOf(spec, key, agent) === "save")
      continue;
    source.report(
      "read-before-save",
      where,
      `${quote(agent)} reads ${quote(key)} before any agent can have saved it; write {${key}?} to allow that`,
    );
  }
}

type First = "save" | "read" | "neither";

/** Whether some run can save `key` before `reader` starts. */
function firstOf(spec: Spec, key: string, reader: string): First {
  const known = new Map<string, First>();
  const visit = (name: string): First => {
    if (!known.has(name)) known.set(name, "neither").set(name, decide(name));
    return known.get(name) ?? "neither";
  };
  const decide = (name: string): First => {
    const agent = spec.agents.get(name);
    if (name === reader) return "read";
    if (agent?.kind === "custom" || agent?.hooks?.beforeAgent || (agent?.kind === "model" && agent.saveAs === key))
      return "save";
    const inner = edgesOf(name, spec).map(({ to }) => visit(to));
    // A model chooses its own way, so it need not come to the reader at all.
    if (agent?.kind === "model") return inner.includes("save") ? "save" : "neither";
    if (agent?.kind === "parallel" && inner.includes("read")) return "read";
    return inner.find((first) => first !== "neither") ?? "neither";
  };
  return visit(spec.root);
}
