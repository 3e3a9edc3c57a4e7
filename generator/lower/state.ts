import { isStateKey } from "../../runtime/agents/instruction.js";
import { quote } from "../diagnostics/suggest.js";
import type { AgentSpec, Shape, StateKey } from "../ir.js";
import type { Where } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Lowering } from "./lowering.js";
import { lowerFields } from "./types.js";

export function lowerState(
  lowering: Lowering,
  written: Written.Fields | undefined,
  agents: ReadonlyMap<string, AgentSpec>,
): Map<string, StateKey> {
  const state = new Map<string, StateKey>();
  for (const field of lowerFields(lowering, written, ["state"], "state")) {
    checkKey(lowering, field.name, { keyOf: field.at });
    const type = written?.[String(field.at.at(-1))];
    state.set(field.name, { ...field, client: typeof type === "object" && type.client === true });
  }
  const declared = new Set(state.keys());
  for (const [agentName, agent] of agents) {
    if (agent.kind !== "model" || agent.saveAs === undefined || declared.has(agent.saveAs)) continue;
    const at = ["agents", agentName, "save_as"];
    checkKey(lowering, agent.saveAs, at);
    const earlier = state.get(agent.saveAs);
    const saved: Shape = agent.output ?? { type: { kind: "string" }, at };
    // Agents that save different types to one key make it a union.
    const shape: Shape = earlier ? { type: { kind: "union", members: [earlier.type, saved.type] }, at } : saved;
    state.set(agent.saveAs, { ...shape, name: agent.saveAs, optional: true, client: false });
  }
  return state;
}

function checkKey({ source }: Lowering, key: string, where: Where): void {
  if (isStateKey(key)) return;
  source.report(
    "invalid-name",
    where,
    `${quote(key)} cannot be a state key: use letters, digits and _, after an optional user:, app: or temp:`,
  );
}
