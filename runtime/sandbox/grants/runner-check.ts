import { existsSync } from "node:fs";
import type { Agent } from "../../core/agent.js";
import { AdkError } from "../../core/error.js";
import type { Store } from "../../core/store.js";
import type { SandboxOutline } from "../../core/tool.js";
import { realPathOf } from "./host-protection.js";
import { codePaths, mountDanger, type ProtectedPaths } from "./mount-danger.js";

/** The files of the stores that this process's runners use. The list is replaced when it changes. */
let runnersStores: readonly string[] = [];

/** Throws for sandboxes that cannot run together on this store, and tells each which agents list it. */
export function checkRunnerSandboxes(agents: Iterable<Agent>, store: Store): void {
  const listed = [...agents].flatMap(({ name: agent, knownTools = [] }) =>
    knownTools.flatMap(({ name, sandbox }) => (sandbox ? [{ agent, name, sandbox }] : [])),
  );
  const stores = store.file === undefined ? [] : [store.file];
  const wheels = listed.flatMap(({ sandbox }) => sandbox.packages);
  const guarded = { stores, code: codePaths(undefined, wheels, realPathOf) };
  for (const { agent, name, sandbox } of listed) {
    const problem = mountProblemOf(sandbox, guarded);
    if (problem) throw new AdkError("config", `sandbox ${name} of "${agent}": ${problem}`);
  }
  for (const { agent, sandbox } of listed) sandbox.agents.add(agent);
  for (const { agent, name, sandbox } of listed) {
    // Such a tool has served an agent of this name under another runner, so the two would pass for one.
    const namesakes = listed.filter((other) => other.name === name && other.sandbox !== sandbox);
    if (
      sandbox.mode === "repl" &&
      namesakes.some((other) => other.agent !== agent && other.sandbox.agents.has(agent))
    ) {
      throw new AdkError("config", `two sandboxes named ${name} have been listed by "${agent}"; rename one of them`);
    }
  }
  if (stores.some((file) => !runnersStores.includes(file))) {
    runnersStores = [...runnersStores.filter((file) => existsSync(file)), ...stores];
  }
}

/** A toolset can offer a sandbox that its runner never saw, so each call asks this whether a mount holds a store. */
export function watchStores(sandbox: SandboxOutline): () => string | undefined {
  let cleared: readonly string[] | undefined;
  return () => {
    if (cleared === runnersStores) return undefined;
    const problem = mountProblemOf(sandbox, { stores: runnersStores.filter((file) => existsSync(file)), code: [] });
    if (!problem) cleared = runnersStores;
    return problem;
  };
}

function mountProblemOf({ mounts }: SandboxOutline, guarded: ProtectedPaths): string | undefined {
  for (const { path, root, access } of mounts) {
    const danger = mountDanger(root, access, guarded);
    if (danger) return `the mount ${path} ${danger.reason}`;
  }
  return undefined;
}
