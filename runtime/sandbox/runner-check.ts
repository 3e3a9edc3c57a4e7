import type { Agent } from "../core/agent.js";
import { AdkError } from "../core/error.js";
import type { Store } from "../core/store.js";
import { mountDanger } from "./mount-danger.js";

/** Throws for sandboxes that cannot run together on this store. */
export function checkSandboxes(agents: Iterable<Agent>, store: Store): void {
  const stores = store.file === undefined ? [] : [store.file];
  for (const { name, knownTools = [] } of agents) {
    const mounts = knownTools.flatMap(({ sandbox }) => sandbox?.mounts ?? []);
    const [danger] = mounts.flatMap(({ root }) => mountDanger(root, undefined, { stores, code: [] }) ?? []);
    if (danger) throw new AdkError("config", `a mount of "${name}" ${danger.reason}`);
  }
}
