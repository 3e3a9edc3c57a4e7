import type { Edge, Graph, GraphNode } from "./graph.js";

/** A graph as nested steps. What follows a switch is part of each of its cases, where the steps are the same objects. */
export type Step =
  | { readonly kind: "node"; readonly node: GraphNode }
  | { readonly kind: "parallel"; readonly node: GraphNode; readonly branches: readonly Steps[] }
  | { readonly kind: "switch"; readonly node: GraphNode; readonly cases: ReadonlyMap<string, Steps> }
  | { readonly kind: "loop"; readonly node: GraphNode; readonly body: Steps; readonly repeats: readonly string[] };

export type Steps = readonly Step[];

/** Says why nested steps would not run as the graph does. */
export class NoPlan extends Error {}

/** Steps, and the node before which they stop: a join that waits for others, or the last node of their loop. */
interface Stretch {
  readonly steps: Steps;
  readonly stop?: GraphNode | undefined;
  /** The nodes from which a join is entered. */
  readonly arrivals?: readonly GraphNode[] | undefined;
}

export function planOf(graph: Graph): Steps {
  const { steps, stop } = new Planner(graph).after(graph.start, undefined);
  if (stop) throw new NoPlan(`${stop.name} waits for nodes that do not run side by side`);
  if (steps.length === 0) throw new NoPlan("it has no nodes to run");
  return steps;
}

/** The nodes that these steps can run. */
function nodesIn(steps: Steps): Set<GraphNode> {
  const reached = new Set(steps);
  for (const step of reached) for (const inner of listsIn(step).flat()) reached.add(inner);
  return new Set([...reached].flatMap(({ kind, node }) => (kind === "node" ? [node] : [])));
}

function listsIn(step: Step): readonly Steps[] {
  if (step.kind === "node") return [];
  return step.kind === "parallel" ? step.branches : step.kind === "loop" ? [step.body] : [...step.cases.values()];
}

/** In each method, `last` is the last node of the loop that is being planned. */
class Planner {
  /** The last node of each loop, by its first. */
  readonly #loops = new Map<GraphNode, GraphNode>();
  readonly #planned = new Map<GraphNode, Map<GraphNode | undefined, Stretch>>();

  constructor({ start, nodes }: Graph) {
    for (const { kind, name, out } of [start, ...nodes]) {
      const routed = out.filter(({ route }) => route !== undefined).length;
      if (routed > 0 && kind !== "code") throw new NoPlan(`${name} has routes, and is no function`);
      if (routed > 0 && routed < out.length) throw new NoPlan(`${name} has edges both with and without a route`);
    }
    this.#findLoops(start, new Set(), new Set());
  }

  #findLoops(node: GraphNode, path: Set<GraphNode>, done: Set<GraphNode>): void {
    path.add(node);
    for (const { to, route } of node.out) {
      if (!path.has(to)) {
        if (!done.has(to)) this.#findLoops(to, path, done);
        continue;
      }
      if (route === undefined) throw new NoPlan(`the loop back to ${to.name} is not left at its end, ${node.name}`);
      if ([...this.#loops].some(([first, last]) => (first === to) !== (last === node)))
        throw new NoPlan(`two loops share ${this.#loops.has(to) ? to.name : node.name}`);
      this.#loops.set(to, node);
    }
    path.delete(node);
    done.add(node);
  }

  /** All that runs once `node` has ended. */
  after(node: GraphNode, last: GraphNode | undefined): Stretch {
    if ([...this.#loops.values()].includes(node))
      throw new NoPlan(`the loop that ends in ${node.name} has two ways in`);
    const routes = routesOf(node.out);
    return routes.size > 0
      ? this.#switch(node, routes, last)
      : this.#fanOut(
          node,
          node.out.map(({ to }) => to),
          last,
        );
  }

  #from(node: GraphNode, last: GraphNode | undefined): Stretch {
    const known = this.#planned.get(node) ?? new Map<GraphNode | undefined, Stretch>();
    this.#planned.set(node, known);
    const end = this.#loops.get(node);
    const stretch = known.get(last) ?? (end ? this.#loop(node, end, last) : this.#run(node, last));
    known.set(last, stretch);
    return stretch;
  }

  #run(node: GraphNode, last: GraphNode | undefined): Stretch {
    if (node === last) return { steps: [], stop: node };
    return following(node.kind === "join" ? [] : [{ kind: "node", node }], this.after(node, last));
  }

  #loop(first: GraphNode, end: GraphNode, last: GraphNode | undefined): Stretch {
    const body = this.#run(first, end);
    if (body.stop !== end) throw new NoPlan(`not every way from ${first.name} leads to ${end.name}`);
    const repeats = [...routesOf(end.out.filter(({ to }) => to === first)).keys()];
    const exits = routesOf(end.out.filter(({ to }) => to !== first));
    if (repeats.some((route) => exits.has(route))) throw new NoPlan(`a route of ${end.name} both repeats and goes on`);
    const loop: Step = { kind: "loop", node: end, body: [...body.steps, { kind: "node", node: end }], repeats };
    const [only = []] = exits.values();
    return following([loop], exits.size > 1 ? this.#switch(end, exits, last) : this.#fanOut(end, only, last));
  }

  #switch(node: GraphNode, routes: ReadonlyMap<string, GraphNode[]>, last: GraphNode | undefined): Stretch {
    const cases = new Map([...routes].map(([route, targets]) => [route, this.#fanOut(node, targets, last)]));
    const all = [...cases.values()];
    const { stop, arrivals = [] } = all[0] ?? {};
    const isAlike = (other: Stretch): boolean =>
      other.stop === stop &&
      (other.arrivals ?? []).length === arrivals.length &&
      arrivals.every((one) => other.arrivals?.includes(one));
    if (!all.every(isAlike)) throw new NoPlan(`the routes of ${node.name} do not end in one place`);
    if (all.some(({ steps }) => steps.length === 0)) throw new NoPlan(`a route of ${node.name} runs nothing`);
    const step: Step = { kind: "switch", node, cases: new Map([...cases].map(([route, { steps }]) => [route, steps])) };
    return { steps: [step], stop, arrivals };
  }

  #fanOut(node: GraphNode, targets: readonly GraphNode[], last: GraphNode | undefined): Stretch {
    const stretches = targets.map(
      (to): Stretch => (to.kind === "join" ? { steps: [], stop: to, arrivals: [node] } : this.#from(to, last)),
    );
    const { stop } = stretches[0] ?? {};
    const branches = stretches.map(({ steps }) => steps).filter((steps) => steps.length > 0);
    if (stretches.length > 1) {
      const nodes = branches.flatMap((steps) => [...nodesIn(steps)]);
      const twice = stop && stop === last ? stop : nodes.find((one, index) => nodes.indexOf(one) < index);
      if (twice)
        throw new NoPlan(`${twice.name} runs once for each branch that leads to it, and is no inline JoinNode`);
      if (stretches.some((other) => other.stop !== stop))
        throw new NoPlan(`the branches after ${node.name} do not end in one place`);
    }
    const steps: Steps = branches.length > 1 ? [{ kind: "parallel", node, branches }] : (branches[0] ?? []);
    const arrivals = stretches.flatMap((stretch) => stretch.arrivals ?? []);
    const isComplete = stop?.kind === "join" && [...stop.from].every((one) => arrivals.includes(one));
    return isComplete ? following(steps, this.#from(stop, last)) : { steps, stop, arrivals };
  }
}

function following(steps: Steps, rest: Stretch): Stretch {
  return { ...rest, steps: [...steps, ...rest.steps] };
}

function routesOf(edges: readonly Edge[]): Map<string, GraphNode[]> {
  const routes = new Map<string, GraphNode[]>();
  for (const { to, route } of edges) if (route !== undefined) routes.set(route, [...(routes.get(route) ?? []), to]);
  return routes;
}
