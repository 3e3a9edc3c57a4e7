import { quote } from "../diagnostics/suggest.js";
import { isModelAgentKey, shortClassName } from "./agent-class.js";
import type { ConfigField } from "./config-field.js";
import { lastPart } from "./draft.js";

export const DEFAULT_ROUTE = "__DEFAULT__";
const MAX_EDGES = 2000;

/** A node of a `Workflow`. Only a `code` node can choose a route, and only a `join` waits for all that lead to it. */
export interface GraphNode {
  readonly kind: "start" | "agent" | "code" | "join";
  /** For an agent, its name in the spec. */
  readonly name: string;
  /** Where the node is first written. */
  readonly at: ConfigField;
  /** Its keys, unless it is only a dotted path. */
  readonly config: ConfigField | undefined;
  readonly out: Edge[];
  readonly from: Set<GraphNode>;
}

export interface Edge {
  readonly to: GraphNode;
  readonly route: string | undefined;
}

export interface Graph {
  readonly start: GraphNode;
  /** All but the start. */
  readonly nodes: readonly GraphNode[];
}

/** Imports an agent from a file's path, a reference or its own keys. */
export type ImportNode = (written: ConfigField) => { name: string; config: ConfigField | undefined };

/** Reads `edges` as ADK does: a node is known again by its path, or by its name once an earlier edge has defined it. */
export function readGraph(edges: ConfigField, importAgent: ImportNode): Graph {
  const nodes: GraphNode[] = [];
  const start = newNode("start", "START", edges);
  const known = new Map([["START", start]]);
  let count = 0;

  function nodeOf(written: ConfigField): GraphNode {
    const label = written.isMap ? ["name", "config_path", "code"].map((key) => written.get(key)) : [written];
    const key = (label.find(({ isSet }) => isSet) ?? written.required("name")).text();
    const earlier = known.get(key);
    if (earlier) return earlier;
    const node = define(written, importAgent);
    nodes.push(node);
    known.set(key, node).set(node.config?.get("name").text() ?? node.name, node);
    return node;
  }

  function fanOut(element: ConfigField): GraphNode[] {
    return Array.isArray(element.value) ? element.items().map(nodeOf) : [nodeOf(element)];
  }

  function targetsOf(element: ConfigField): Edge[] {
    if (!isRoutingMap(element)) return fanOut(element).map((to) => ({ to, route: undefined }));
    return element.fields().flatMap((field) => fanOut(field).map((to) => ({ to, route: field.key })));
  }

  function connect(sources: readonly GraphNode[], targets: readonly Edge[], at: ConfigField): void {
    count += sources.length * targets.length;
    if (count > MAX_EDGES) throw at.refusal(`the workflow is past the limit of ${MAX_EDGES} edges`);
    for (const source of sources) {
      for (const edge of targets) {
        if (edge.to === start) throw at.refusal("no edge may lead to START");
        if (source.out.some(({ to, route }) => to === edge.to && route === edge.route))
          throw at.refusal(`the edge from ${source.name} to ${edge.to.name} is given twice`);
        source.out.push(edge);
        edge.to.from.add(source);
      }
    }
  }

  for (const item of edges.items()) {
    if (item.isMap) {
      item.allowOnly(["from_node", "to_node", "route"], "an edge");
      const [source, to] = [nodeOf(item.required("from_node")), nodeOf(item.required("to_node"))];
      const route = item.get("route");
      const routes = route.isSet ? [route.value].flat().map(String) : [undefined];
      connect(
        [source],
        routes.map((one) => ({ to, route: one })),
        item,
      );
      continue;
    }
    let sources: GraphNode[] = [];
    for (const element of item.items()) {
      const targets = targetsOf(element);
      connect(sources, targets, element);
      sources = [...new Set(targets.map(({ to }) => to))];
    }
  }
  const reached = reachedFrom(start);
  const stray = nodes.find((node) => !reached.has(node));
  if (stray) throw stray.at.refusal(`no edge from START leads to ${stray.name}`);
  return { start, nodes };
}

function reachedFrom(start: GraphNode): Set<GraphNode> {
  const reached = new Set([start]);
  for (const node of reached) for (const { to } of node.out) reached.add(to);
  return reached;
}

function newNode(kind: GraphNode["kind"], name: string, at: ConfigField, config?: ConfigField): GraphNode {
  return { kind, name, at, config, out: [], from: new Set() };
}

function define(written: ConfigField, importAgent: ImportNode): GraphNode {
  if (written.isMap) {
    const agentClass = shortClassName(written);
    if (agentClass === "JoinNode" || agentClass === "FunctionNode")
      return newNode(agentClass === "JoinNode" ? "join" : "code", written.required("name").text(), written, written);
  } else if (!/\.ya?ml$/.test(written.text())) {
    if (!written.text().includes("."))
      throw written.refusal(`no earlier edge defines the node ${quote(written.text())}`);
    return newNode("code", lastPart(written.dottedName()), written);
  }
  const { name, config } = importAgent(written);
  return newNode("agent", name, written, config);
}

/** A route may be called `name` or `code` too, so a map is a node only if it has nothing but a node's keys. */
function isRoutingMap(element: ConfigField): boolean {
  if (!element.isMap) return false;
  const keys = element.fields().map(({ key }) => key);
  if (keys.some((key) => ["agent_class", "config_path", "func_code"].includes(key))) return false;
  if (keys.join() === "code" && typeof element.get("code").value === "string") return false;
  return !(keys.includes("name") && keys.every(isModelAgentKey));
}
