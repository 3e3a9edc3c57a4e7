import { quote } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import { edgesOf, hostFunctionsOf, reachableFrom, saveKeyOf, toolsOf, withMembers } from "../ir-queries.js";
import type { Source } from "../source/source.js";
import type { Path } from "../source/tree.js";

export function checkAgents(spec: Spec, source: Source): void {
  checkCycles(spec, source);
  for (const [name, agent] of spec.agents)
    if (agent.kind === "parallel") checkBranches(name, agent.agents, spec, source);
}

/** Reports agents that would run themselves. The walk does not recurse, since a chain of agents can be long. */
function checkCycles(spec: Spec, source: Source): void {
  const finished = new Set<string>();
  const started = (name: string): string[] =>
    edgesOf(name, spec)
      .flatMap(({ kind, to }) => (kind === "transfer" ? [] : [to]))
      .reverse();
  for (const start of spec.agents.keys()) {
    if (finished.has(start)) continue;
    const stack = [{ name: start, next: started(start) }];
    const onStack = new Set([start]);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const to = top.next.pop();
      if (to === undefined) {
        finished.add(top.name);
        onStack.delete(top.name);
        stack.pop();
      } else if (onStack.has(to)) {
        const cycle = [...stack.slice(stack.findIndex(({ name }) => name === to)).map(({ name }) => name), to];
        const route = cycle.flatMap((name, index) => [name, sandboxBetween(name, cycle[index + 1], spec) ?? []].flat());
        source.report(
          "agent-cycle",
          pathOfEdge(top.name, to, spec),
          `${quote(to)} would run itself: ${route.join(" -> ")}`,
        );
      } else if (!finished.has(to)) {
        onStack.add(to);
        stack.push({ name: to, next: started(to) });
      }
    }
  }
}

/** The sandbox through whose code one agent calls another, unless its model can call that agent itself. */
function sandboxBetween(from: string, to: string | undefined, spec: Spec): string | undefined {
  const tools = toolsOf(spec.agents.get(from), spec);
  if (to === undefined || tools.includes(to)) return undefined;
  return tools.find((tool) => hostFunctionsOf(spec.sandboxes.get(tool), spec).includes(to));
}

function pathOfEdge(from: string, to: string, spec: Spec): Path {
  const agent = spec.agents.get(from);
  if (agent?.kind === "model") {
    const tool = sandboxBetween(from, to, spec) ?? to;
    return ["agents", from, "tools", agent.tools?.findIndex((entry) => withMembers([entry], spec).includes(tool)) ?? 0];
  }
  if (!agent || agent.kind === "custom" || agent.kind === "call") return ["agents", from];
  if (agent.kind === "map") return ["agents", from, "map", "agent"];
  if (agent.kind === "switch") {
    const value = Object.keys(agent.cases).find((key) => agent.cases[key] === to);
    return ["agents", from, "switch", ...(value === undefined ? ["default"] : ["cases", value])];
  }
  return ["agents", from, ...(agent.kind === "loop" ? ["loop", "agents"] : [agent.kind]), agent.agents.indexOf(to)];
}

function checkBranches(parallel: string, branches: readonly string[], spec: Spec, source: Source): void {
  const savedBy = new Map<string, string>();
  for (const [index, branch] of branches.entries()) {
    const agents = [...reachableFrom(branch, spec, ({ kind, to }) => to !== parallel && kind !== "item")].map((name) =>
      spec.agents.get(name),
    );
    for (const key of new Set(agents.flatMap((agent) => saveKeyOf(agent) ?? []))) {
      const other = savedBy.get(key);
      if (other === undefined) savedBy.set(key, branch);
      else
        source.report(
          "parallel-save-conflict",
          ["agents", parallel, "parallel", index],
          `the branches ${quote(other)} and ${quote(branch)} both save to ${quote(key)}, so one answer would be lost`,
        );
    }
  }
}
