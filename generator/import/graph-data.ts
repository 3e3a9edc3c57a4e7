import { compact } from "../../runtime/values/json.js";
import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import type { Draft } from "./draft.js";
import type { GraphNode } from "./graph.js";
import { NoPlan } from "./graph-plan.js";

// In ADK, a node is handed the output of the node before it. Here that output passes through the state.

/** A node's output. `path` is missing where a spec cannot save it. */
export interface Input {
  readonly name: string;
  readonly path: string | undefined;
}

type CallInputs = Pick<Written.FunctionSpec, "params"> & Pick<Written.Agent, "args">;

/** The nodes whose output this one is handed. A join hands on all that it waited for. */
export function sourcesOf(node: GraphNode): GraphNode[] {
  const sources = new Set(node.from);
  for (const source of sources) if (source.kind === "join") for (const earlier of source.from) sources.add(earlier);
  return [...sources].filter(({ kind }) => kind !== "join");
}

/** Whether ADK runs the node once for each item of its input. */
export function isMapped({ kind, config }: GraphNode): boolean {
  return kind === "agent" && config?.get("parallel_worker").flag() === true;
}

export function isRouter({ out }: GraphNode): boolean {
  return out.some(({ route }) => route !== undefined);
}

/** A `map` needs one path that is known to hold a list. */
export function checkMapped(node: GraphNode): void {
  const [source, ...others] = node.from;
  if (!source || others.length > 0 || !(source.kind === "code" || isMapped(source)))
    throw new NoPlan(`the list that ${node.name} works through does not come from one function`);
}

/** Gives a model agent its input in its instruction. As in ADK, it then sees no other history unless it asks to. */
export function withInputs(draft: Draft, node: GraphNode, inputs: readonly Input[]): Written.Agent {
  const agent = draft.agents.get(node.name) ?? {};
  const addNote = draft.notesOn("agents", node.name);
  if (typeof agent.instruction !== "string" || inputs.some(({ path }) => path === undefined)) {
    if (inputs.length > 0) addNote(node.at, `${node.name} reads the conversation, and is handed no input of its own`);
    return agent;
  }
  const lines = inputs.map(({ name, path }) =>
    node.from.size === 1 && inputs.length === 1
      ? `Your input:\n{${path}}`
      : `Your input from ${name}, if any:\n{${path}?}`,
  );
  if (inputs.length > 0) addNote(node.at, "its input now ends its instruction, and it also sees the user's message");
  return {
    ...agent,
    instruction: inputs.length === 0 ? agent.instruction : [agent.instruction.trimEnd(), ...lines].join("\n\n"),
    ...(!node.config?.get("include_contents").isSet && { history: "none" }),
  };
}

/** The parameters of a code node's function, and the `args` of the step that calls it. */
export function parametersOf(node: GraphNode, inputs: readonly Input[]): CallInputs {
  const isOnly = node.from.size === 1 && inputs.length === 1;
  const given = inputs.flatMap(({ name, path }) =>
    path === undefined ? [] : [{ name: isOnly ? "node_input" : name, path }],
  );
  return compact<CallInputs>({
    params: unlessEmpty(Object.fromEntries(given.map(({ name }) => [isOnly ? name : `${name}?`, "json"]))),
    args: unlessEmpty(Object.fromEntries(given.map(({ name, path }) => [name, path]))),
  });
}
