import { compact } from "../../runtime/values/json.js";
import type * as Written from "../source/spec-types.js";
import type { ConfigField } from "./config-field.js";
import { asToolName, DEFAULT_ROUNDS, type Draft } from "./draft.js";
import { DEFAULT_ROUTE, type Graph, type GraphNode } from "./graph.js";
import { checkMapped, type Input, isMapped, isRouter, parametersOf, sourcesOf, withInputs } from "./graph-data.js";
import { planOf, type Step, type Steps } from "./graph-plan.js";
import { claimKey, separateBranches } from "./saved-keys.js";

/** Writes a `Workflow` as agents. It throws `NoPlan`, and has then changed nothing, where they would run differently. */
export function importWorkflow(
  draft: Draft,
  graph: Graph,
  name: string,
  configs: ReadonlyMap<string, ConfigField>,
): Written.Agent {
  const plan = planOf(graph);
  graph.nodes.filter(isMapped).forEach(checkMapped);
  const writer = new WorkflowWriter(draft, name, configs);
  const nodes = graph.nodes.filter(({ kind }) => kind !== "join");
  for (const node of nodes) writer.declare(node);
  const sequence = plan.map((step) => writer.agentOf(step));
  // Parallel branches may have been given new keys, so the inputs are named last.
  for (const node of nodes) writer.connect(node);
  return { sequence };
}

class WorkflowWriter {
  /** The agent that runs each node or step. */
  readonly #agents = new Map<GraphNode | Step | Steps, string>();
  /** The fields, beside `output`, in which a function says where the run goes next. */
  readonly #choices = new Map<GraphNode, Written.Fields>();

  constructor(
    readonly draft: Draft,
    readonly workflow: string,
    readonly configs: ReadonlyMap<string, ConfigField>,
  ) {}

  get #isRoot(): boolean {
    const [root] = this.draft.agents.keys();
    return root === this.workflow;
  }

  declare(node: GraphNode): void {
    const { draft } = this;
    const agent = draft.agents.get(node.name);
    const saved = (name: string): Written.Agent =>
      node.out.length > 0 ? { save_as: claimKey(draft, `${name}_output`) } : {};
    if (node.kind === "code") {
      const call = draft.claim("functions", node.name, asToolName(node.name), node.at);
      this.#agents.set(node, this.#add(`${call}_step`, { call, ...saved(call) }));
    } else if (isMapped(node)) {
      this.#agents.set(node, this.#add(`${node.name}_each`, saved(node.name)));
    } else {
      if (agent?.instruction !== undefined && !agent.save_as)
        draft.agents.set(node.name, { ...agent, ...saved(node.name) });
      this.#agents.set(node, node.name);
    }
  }

  agentOf(step: Step): string {
    const name = this.#agents.get(step.kind === "node" ? step.node : step) ?? this.#addStep(step);
    this.#agents.set(step, name);
    return name;
  }

  #addStep(step: Step): string {
    const { node } = step;
    const stem = node.kind === "start" ? this.workflow : node.name;
    if (step.kind === "parallel") {
      const parallel = step.branches.map((steps) => this.#agentOfAll(steps));
      separateBranches(this.draft, parallel, this.configs);
      return this.#add(`${stem}_branches`, { parallel });
    }
    const key = this.#agentFor(node).save_as;
    if (step.kind === "switch") {
      const routed = new Map([...step.cases].map(([route, steps]) => [route, this.#agentOfAll(steps)]));
      const fallback = routed.get(DEFAULT_ROUTE);
      routed.delete(DEFAULT_ROUTE);
      if (routed.size === 0 && fallback) return fallback;
      this.#choose(node, { route: fallback ? "string" : ({ enum: [...routed.keys()] } as Written.Type) });
      const cases = Object.fromEntries(routed);
      return this.#add(`${stem}_switch`, {
        switch: compact<Written.Switch>({ by: `${key}.route`, cases, default: fallback }),
      });
    }
    const { body, repeats } = step as Extract<Step, { kind: "loop" }>;
    this.#choose(node, { done: "boolean" });
    const agents = body.map((inner) => this.agentOf(inner));
    const name = this.#add(`${stem}_loop`, { loop: { agents, max_rounds: DEFAULT_ROUNDS, until: `${key}.done` } });
    this.draft.notesOn("agents", name)(
      node.at,
      `${node.name} now returns done: false in place of the route ${repeats.join(" or ")}; a loop needs a cap, so the run goes on after ${DEFAULT_ROUNDS} rounds`,
    );
    return name;
  }

  #agentOfAll(steps: Steps): string {
    const [first = "", ...others] = steps.map((step) => this.agentOf(step));
    const name =
      this.#agents.get(steps) ??
      (others.length === 0 ? first : this.#add(`${first}_onward`, { sequence: [first, ...others] }));
    this.#agents.set(steps, name);
    return name;
  }

  #choose(node: GraphNode, fields: Written.Fields): void {
    this.#choices.set(node, { ...this.#choices.get(node), ...fields });
  }

  #add(wanted: string, agent: Written.Agent): string {
    const name = this.draft.claimFree(wanted);
    this.draft.agents.set(name, agent);
    return name;
  }

  #agentFor(node: GraphNode): Written.Agent {
    return this.draft.agents.get(this.#agents.get(node) ?? "") ?? {};
  }

  connect(node: GraphNode): void {
    const { draft } = this;
    const name = this.#agents.get(node) ?? node.name;
    const inputs = sourcesOf(node).flatMap((source): Input[] => {
      // Only the root's input is known to be the user's message, which every agent and handler can see.
      if (source.kind === "start" && this.#isRoot) return [];
      const key = this.#agentFor(source).save_as;
      return [{ name: source.name, path: key && (isRouter(source) ? `${key}.output` : key) }];
    });
    if (node.kind === "code") {
      this.#declareFunction(node, name, inputs);
    } else if (isMapped(node)) {
      const as = claimKey(draft, `${node.name}_item`);
      const most = node.config?.get("max_parallel_workers");
      const concurrency = most?.isSet ? most.integer() : undefined;
      const map = compact<Written.Map>({ over: inputs[0]?.path ?? "", as, agent: node.name, concurrency });
      draft.agents.set(name, { map, ...this.#agentFor(node) });
      draft.agents.set(node.name, withInputs(draft, node, [{ name: as, path: as }]));
    } else {
      draft.agents.set(name, withInputs(draft, node, inputs));
    }
  }

  #declareFunction(node: GraphNode, step: string, inputs: readonly Input[]): void {
    const { draft } = this;
    const { call = "", save_as } = this.#agentFor(node);
    const { params, args } = parametersOf(node, inputs);
    const output = node.out.some(({ to }) => isMapped(to)) ? "list<json>" : "json";
    const returns = isRouter(node) ? { fields: { ...this.#choices.get(node), output } } : output;
    draft.agents.set(step, compact<Written.Agent>({ call, args, save_as }));
    draft.functions.set(
      call,
      compact<Written.FunctionSpec>({ description: `TODO: describe ${call}.`, params, returns }),
    );
    const addNote = draft.notesOn("functions", call);
    const code = node.config?.get("func_code").optionalText() ?? node.config?.get("name").text() ?? node.at.text();
    addNote(
      node.at,
      `TODO: ${call} is a stub; write its handler from ${code}, and add the state that it reads to args`,
    );
    if (this.#isRoot && sourcesOf(node).some(({ kind }) => kind === "start"))
      addNote(node.at, "its input, the user's message, is ctx.userContent");
    for (const { name } of inputs.filter(({ path }) => path === undefined))
      addNote(node.at, `the output of ${name} is left out of its input; save it in the state`);
    if (this.#choices.get(node)?.route) addNote(node.at, "it now returns its route, and takes exactly one");
    for (const field of node.config?.fields(["agent_class", "name", "func_code"]) ?? [])
      addNote(field, `${field.key} is left out`);
  }
}
