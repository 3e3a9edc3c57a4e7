import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import { languageOf } from "../../generator/ir-queries.js";
import type { AgentDeclaration, AppDeclaration } from "../../runtime/app/declaration.js";
import type { Language } from "../../runtime/core/tool.js";
import { getOwn } from "../../runtime/values/json.js";
import { counted, shortened } from "../widgets/format.js";

export interface Box extends Point {
  readonly name: string;
  readonly label: string;
  readonly caption: string;
  readonly isAgent: boolean;
  readonly width: number;
  readonly height: number;
}

export interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly kind: "calls" | "transfers" | "runs";
  /** A sequence's or a loop's order, or a switch's case. */
  readonly label?: string;
}

export interface Picture {
  readonly width: number;
  readonly height: number;
  readonly boxes: readonly Box[];
  readonly arrows: readonly (Arrow & { readonly points: readonly Point[] })[];
}

/** The width of a character of the monospaced labels, and of the captions at most. */
const LABEL_PX = 7.3;
const CAPTION_PX = 5.8;

const LANGUAGE_TITLES: Readonly<Record<Language, string>> = { python: "Python", javascript: "JavaScript" };

/** Lays the app out downwards or rightwards, whichever is narrower. */
export function pictureOf(app: AppDeclaration): Picture {
  const [down, right] = [laidOut(app, "TB"), laidOut(app, "LR")];
  return down.width <= right.width ? down : right;
}

function laidOut(app: AppDeclaration, rankdir: "TB" | "LR"): Picture {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ rankdir, nodesep: 14, ranksep: 34, marginx: 8, marginy: 8 });
  const names = new Set([app.root, ...Object.keys(app.agents)]);
  const arrows: Arrow[] = [];
  for (const name of names) {
    for (const arrow of arrowsFrom(name, app)) {
      arrows.push(arrow);
      names.add(arrow.to);
    }
  }
  // The layout keeps nodes in plain objects, where a bare name such as `constructor` is taken.
  const id = (name: string): string => `:${name}`;
  const boxes = [...names].map((name) => {
    const label = shortened(name, 24);
    const caption = shortened(captionOf(name, app), 28);
    const size = { width: Math.max(label.length * LABEL_PX, caption.length * CAPTION_PX) + 24, height: 44 };
    graph.setNode(id(name), { ...size });
    return { name, label, caption, isAgent: Object.hasOwn(app.agents, name), ...size };
  });
  // The layout puts the last edge first, and a sequence should read in its order.
  for (const [index, { from, to, label = "" }] of [...arrows.entries()].reverse()) {
    const room = label.length > 2 ? { width: label.length * CAPTION_PX, height: 12, labelpos: "c" as const } : {};
    graph.setEdge(id(from), id(to), room, String(index));
  }
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    boxes: boxes.map((box) => {
      const { x = 0, y = 0 } = graph.node(id(box.name));
      return { ...box, x, y };
    }),
    arrows: arrows.map((arrow, index) => ({
      ...arrow,
      points: graph.edge(id(arrow.from), id(arrow.to), String(index)).points ?? [],
    })),
  };
}

function arrowsFrom(from: string, app: AppDeclaration): Arrow[] {
  const each = (targets: readonly string[] | undefined, kind: Arrow["kind"]): Arrow[] =>
    (targets ?? []).map((to) => ({ from, to, kind }));
  const agent = getOwn(app.agents, from);
  if (!agent) return each(getOwn(app.toolsets, from)?.tools ?? getOwn(app.sandboxes, from)?.functions, "calls");
  if (agent.kind === "custom") return [];
  if (agent.kind === "model") return [...each(agent.tools, "calls"), ...each(agent.transfer, "transfers")];
  if (agent.kind === "call") return each([agent.api ?? agent.tool], "calls");
  if (agent.kind === "map") return each([agent.agent], "runs");
  if (agent.kind === "switch") {
    const cases = [
      ...Object.entries(agent.cases),
      ...(agent.default === undefined ? [] : [["default", agent.default]]),
    ];
    const labelOf = (to: string): string =>
      cases.flatMap(([value, target]) => (target === to ? [value] : [])).join(", ");
    const targets = [...new Set(cases.map(([, to = ""]) => to))];
    return each(targets, "runs").map((arrow) => ({ ...arrow, label: shortened(labelOf(arrow.to), 18) }));
  }
  const runs = each(agent.agents, "runs");
  return agent.kind === "parallel" ? runs : runs.map((arrow, index) => ({ ...arrow, label: String(index + 1) }));
}

function captionOf(name: string, app: AppDeclaration): string {
  const agent = getOwn(app.agents, name);
  if (agent) return agentCaption(agent);
  const sandbox = getOwn(app.sandboxes, name);
  if (sandbox) return `${LANGUAGE_TITLES[languageOf(sandbox)]}, ${sandbox.mode}`;
  if (getOwn(app.toolsets, name)) return "toolset";
  const api = getOwn(app.apis, name);
  if (api) return `API, ${counted(Object.keys(api.operations).length, "operation")}`;
  const server = getOwn(app.mcp, name);
  const tool = server ?? getOwn(app.functions, name);
  if (!tool) return "built in";
  return `${server ? "MCP server" : "function"}${tool.approval ? ", approval" : ""}`;
}

function agentCaption(agent: AgentDeclaration): string {
  if (agent.kind === "model") return agent.model.slice(agent.model.indexOf("/") + 1);
  if (agent.kind === "call") return `call ${agent.tool}`;
  if (agent.kind === "map") return `map over ${agent.over}`;
  if (agent.kind === "switch") return `switch by ${agent.by}`;
  if (agent.kind !== "loop") return agent.kind;
  return agent.until === undefined ? `loop, up to ${agent.maxRounds}` : `loop until ${agent.until}`;
}
