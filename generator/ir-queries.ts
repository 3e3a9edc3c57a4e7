import type { SandboxDeclaration } from "../runtime/app/declaration.js";
import type { Json } from "../runtime/core/json.js";
import type { Language } from "../runtime/core/tool.js";
import { CAPABILITIES, DEFAULT_ENGINE } from "../runtime/sandbox/engines/capabilities.js";
import type { AgentSpec, Field, Section, Shape, Spec, Type } from "./ir.js";

export type Types = Spec["types"];

/** Lists the types that a value can be, with each union replaced by its members and each name by its definition. */
export function alternativesOf(type: Type, types: Types, seen = new Set<string>()): Type[] {
  if (type.kind === "union") return type.members.flatMap((member) => alternativesOf(member, types, seen));
  if (type.kind !== "named") return [type];
  const target = seen.has(type.name) ? undefined : types.get(type.name);
  seen.add(type.name);
  return target ? alternativesOf(target.type, types, seen) : [];
}

/** A shape's own default, or else that of the type which it names, alone or with `| null`. */
export function defaultOf(shape: Shape, types: Types): Json | undefined {
  const seen = new Set<Shape>();
  for (let current: Shape | undefined = shape; current && !seen.has(current); ) {
    if (current.default !== undefined) return current.default;
    seen.add(current);
    const members: readonly Type[] =
      current.type.kind === "union" ? current.type.members.filter(({ kind }) => kind !== "null") : [current.type];
    current = members.length === 1 && members[0]?.kind === "named" ? types.get(members[0].name) : undefined;
  }
  return undefined;
}

/** Whether a value must be given: the field is not optional, and has no default. */
export function isRequired(field: Field, types: Types): boolean {
  return !field.optional && defaultOf(field, types) === undefined;
}

export function languageOf({ engine = DEFAULT_ENGINE }: SandboxDeclaration): Language {
  return CAPABILITIES[engine].language;
}

/** Lists each name once, with each toolset replaced by its members. */
export function withMembers(listed: readonly string[], spec: Spec): string[] {
  return [...new Set(listed.flatMap((name) => spec.toolsets.get(name)?.tools ?? [name]))];
}

/** What a sandbox's code can call: functions, agents, built-in tools and MCP servers. */
export function hostFunctionsOf(sandbox: SandboxDeclaration | undefined, spec: Spec): string[] {
  return withMembers(sandbox?.functions ?? [], spec);
}

/** What the code of any sandbox can call. */
export function allHostFunctions(spec: Spec): Set<string> {
  return new Set([...spec.sandboxes.values()].flatMap((sandbox) => hostFunctionsOf(sandbox, spec)));
}

/** What an agent's model can call. */
export function toolsOf(agent: AgentSpec | undefined, spec: Spec): string[] {
  return withMembers(agent?.kind === "model" ? (agent.tools ?? []) : [], spec);
}

/** What an agent can call: as its step, through its model, or from the code that its model writes. */
export function callableBy(agent: AgentSpec | undefined, spec: Spec): string[] {
  if (agent?.kind === "call") return [agent.api ?? agent.tool];
  return [
    ...new Set(toolsOf(agent, spec).flatMap((tool) => [tool, ...hostFunctionsOf(spec.sandboxes.get(tool), spec)])),
  ];
}

export type EdgeKind = "step" | "case" | "item" | "tool" | "transfer";

export interface Edge {
  readonly kind: EdgeKind;
  readonly from: string;
  readonly to: string;
}

/** The agents that the spec lets one agent start. A custom agent's handler may start any, which no edge shows. */
export function edgesOf(name: string, spec: Spec): Edge[] {
  const agent = spec.agents.get(name);
  const edges = (kind: EdgeKind, names: readonly string[] = []): Edge[] =>
    names.filter((to) => spec.agents.has(to)).map((to) => ({ kind, from: name, to }));
  if (!agent || agent.kind === "custom" || agent.kind === "call") return [];
  if (agent.kind === "model") return [...edges("tool", callableBy(agent, spec)), ...edges("transfer", agent.transfer)];
  if (agent.kind === "switch")
    return edges("case", [...new Set([...Object.values(agent.cases), agent.default ?? []].flat())]);
  return agent.kind === "map" ? edges("item", [agent.agent]) : edges("step", agent.agents);
}

/** Whether the agent at the end of this edge speaks in the same conversation as the one that starts it. */
export function sharesConversation({ kind }: Edge): boolean {
  return kind !== "tool" && kind !== "item";
}

export function saveKeyOf(agent: AgentSpec | undefined): string | undefined {
  return agent && "saveAs" in agent ? agent.saveAs : undefined;
}

export function isLibrary({ root }: Spec): boolean {
  return root === "";
}

/** The imported spec that declares an entry, or `undefined` for one of the spec's own. */
export function importedFrom(spec: Spec, section: Section, name: string): Spec | undefined {
  return spec.imports.find((imported) => imported[section].has(name));
}

/** `start` and every agent that it can reach, nearest first. */
export function reachableFrom(start: string, spec: Spec, follows: (edge: Edge) => boolean = () => true): Set<string> {
  const reached = new Set([start]);
  for (const name of reached) for (const edge of edgesOf(name, spec)) if (follows(edge)) reached.add(edge.to);
  return reached;
}

/** Returns what `reachableFrom` does, or every agent if a custom agent is reached, since its handler can start any. */
export function runnableFrom(start: string, spec: Spec, follows?: (edge: Edge) => boolean): Set<string> {
  const reached = reachableFrom(start, spec, follows);
  const anyCustom = [...reached].some((name) => spec.agents.get(name)?.kind === "custom");
  return anyCustom ? new Set([...reached, ...spec.agents.keys()]) : reached;
}

/** The outputs that a run of `start` can give. An agent that runs as a tool or for an item answers only its caller. */
export function outputsOf(start: string, spec: Spec): Shape[] {
  const agents = [...runnableFrom(start, spec, sharesConversation)].map((name) => spec.agents.get(name));
  return agents.flatMap((agent) => (agent?.kind === "model" && agent.output) || []);
}

/** Whether each run of `start` gives an output. A transfer, or the end of a loop, may come before one. */
export function alwaysGivesOutput(start: string, spec: Spec): boolean {
  const agents = [...reachableFrom(start, spec, ({ kind }) => kind === "step")].map((name) => spec.agents.get(name));
  const mayStopEarly = agents.some((agent) => agent?.kind === "loop" || (agent?.kind === "model" && agent.transfer));
  return !mayStopEarly && agents.some((agent) => agent?.kind === "model" && agent.output);
}

/** The spec and its imports, as far as they name any handler. */
export function specsWithHandlers(spec: Spec): Spec[] {
  return [...spec.imports, spec].filter(({ handlers }) => handlers.size > 0);
}
