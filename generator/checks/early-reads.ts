import type { Spec } from "../ir.js";
import { type Edge, edgesOf, saveKeyOf } from "../ir-queries.js";

/** Stands for what a custom agent or a hook saves, which the spec does not show. */
const ANY_KEY = "*";

/**
 * Finds the reads that every run reaches before any agent can have saved their key. It walks each agent once, in the
 * order in which they run.
 */
export function earlyReads<Read extends { agent: string; key: string }>(spec: Spec, reads: readonly Read[]): Read[] {
  const readsOf = new Map<string, Read[]>([...spec.agents.keys()].map((name) => [name, []]));
  for (const read of reads) readsOf.get(read.agent)?.push(read);
  const early: Read[] = [];
  const visited = new Set<string>();
  const saved = new Set<string>();
  const savedInOrder: string[] = [];
  let handlerHasRun = false;

  // The walk keeps its own stack and does not recurse, since a chain of agents can be long.
  const pending: (() => void)[] = [];
  const runNext = (steps: (() => void)[]): void => {
    for (const step of steps.toReversed()) pending.push(step);
  };

  function save(key: string): void {
    if (!saved.has(key)) savedInOrder.push(key);
    saved.add(key);
  }

  /** A branch or a case cannot count on what its siblings save, so that is held back until all have ended. */
  function visitBranches(branches: readonly string[], isCertain: boolean): void {
    const start = savedInOrder.length;
    const held: string[] = [];
    const holdBack = (): void => {
      for (const key of savedInOrder.splice(start)) {
        saved.delete(key);
        held.push(key);
      }
    };
    runNext([...branches.flatMap((name) => [() => visit(name, isCertain), holdBack]), () => held.forEach(save)]);
  }

  /** What an item saves is its own, so only the map's key is left when it has ended. */
  function visitItem(name: string, itemKey: string, mapKey: string | undefined, isCertain: boolean): void {
    const start = savedInOrder.length;
    save(itemKey);
    const leave = (): void => {
      for (const key of savedInOrder.splice(start)) {
        saved.delete(key);
        if (key === ANY_KEY) save(key);
      }
      if (mapKey !== undefined) save(mapKey);
    };
    runNext([() => visit(name, isCertain), leave]);
  }

  function visit(name: string, isCertain: boolean): void {
    const agent = spec.agents.get(name);
    const runsHandler = agent?.kind === "custom" || agent?.hooks?.beforeAgent !== undefined;
    handlerHasRun ||= runsHandler;
    // An agent is not walked again, so a second visit assumes that any handler met so far may run inside it.
    if (runsHandler || (visited.has(name) && handlerHasRun)) save(ANY_KEY);
    if (!agent || visited.has(name)) return;
    visited.add(name);
    if (isCertain && !saved.has(ANY_KEY))
      for (const read of readsOf.get(name) ?? []) if (!saved.has(read.key)) early.push(read);
    const key = saveKeyOf(agent);
    if (key !== undefined && agent.kind !== "map") save(key);
    if (agent.kind === "map") visitItem(agent.agent, agent.as, key, isCertain);
    else if (agent.kind === "parallel") visitBranches(agent.agents, isCertain);
    else if (agent.kind === "switch")
      visitBranches(
        edgesOf(name, spec).map(({ to }) => to),
        isCertain,
      );
    else runNext(edgesOf(name, spec).map((edge) => () => follow(edge, isCertain)));
  }

  /** Only a step is certain to run, since a model need not call a tool or transfer. */
  function follow({ kind, to }: Edge, isCertain: boolean): void {
    visit(to, isCertain && kind === "step");
  }

  visit(spec.root, true);
  while (pending.length > 0) pending.pop()?.();
  return early;
}
