import type { Agent } from "../core/agent.js";
import { isTool, type Tool } from "../core/tool.js";
import { toolNameProblem } from "../values/names.js";

/**
 * The names under which a model sees the tools that have `fallbackNames`.
 * A name that two of them want goes to neither, so their order decides nothing.
 */
export function chooseNames(all: readonly (Tool | Agent)[]): ReadonlyMap<Tool | Agent, string> {
  let waiting = all.filter(isTool).filter(isFlexible);
  const taken = new Set(all.flatMap((tool) => (isFlexible(tool) ? [] : [tool.name])));
  const chosen = new Map<Tool, string>();
  for (let choice = 0; waiting.length > 0; choice++) {
    const claims = new Map<string, Tool[]>();
    for (const tool of waiting) {
      const name = choice === 0 ? tool.name : tool.fallbackNames?.[choice - 1];
      if (name !== undefined) claims.set(name, [...(claims.get(name) ?? []), tool]);
    }
    waiting = [];
    for (const [name, tools] of claims) {
      if (tools.length > 1 || taken.has(name) || toolNameProblem(name)) waiting.push(...tools);
      else for (const tool of tools) chosen.set(tool, name);
      taken.add(name);
    }
  }
  return chosen;
}

function isFlexible(tool: Tool | Agent): boolean {
  return isTool(tool) && tool.fallbackNames !== undefined;
}
