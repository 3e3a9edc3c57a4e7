import type { Agent } from "../core/agent.js";
import type { AgentRun } from "../core/agent-run.js";
import { AdkError } from "../core/error.js";
import { toolNameProblem } from "../core/names.js";
import type { SessionKey } from "../core/store.js";
import type { Tool, ToolDeclaration, Toolset } from "../core/tool.js";
import { isAgent, isTool, type ToolSource } from "../core/tool.js";
import { transferTool } from "../tools/built-in.js";
import { type AgentTool, agentTool } from "./agent-tool.js";

/** The tools of one model call: the only ones that its reply may use. */
export interface Offer {
  readonly tools: ReadonlyMap<string, Tool | AgentTool>;
  readonly declarations: ToolDeclaration[];
}

const LONG_RUNNING_NOTE =
  "This starts work that takes long. Do not call it again for work that is still pending: its final result arrives in a later message.";

/** All that a model agent can call. */
export class Toolbox {
  readonly agentTools: readonly Agent[];
  readonly #agentName: string;
  readonly #sources: readonly ToolSource[];
  readonly #transfer: readonly Agent[] | (() => readonly Agent[]);
  readonly #toolsets: readonly Toolset[];
  #unchanging: Offer | undefined;

  constructor(
    agentName: string,
    sources: readonly ToolSource[],
    transfer: readonly Agent[] | (() => readonly Agent[]),
  ) {
    this.#agentName = agentName;
    this.#sources = sources;
    this.#transfer = transfer;
    this.#toolsets = sources.filter((source): source is Toolset => !isTool(source) && !isAgent(source));
    this.agentTools = [...sources.filter(isAgent), ...this.#toolsets.flatMap(({ agents = [] }) => agents)];
  }

  get transferTargets(): readonly Agent[] {
    return typeof this.#transfer === "function" ? this.#transfer() : this.#transfer;
  }

  offer(run: AgentRun): Offer | Promise<Offer> {
    if (this.#toolsets.length === 0) {
      this.#unchanging ??= this.#offerOf(this.#fixedTools());
      return this.#unchanging;
    }
    const fixed = this.#fixedTools();
    const chosen = this.#toolsets.map((toolset) =>
      run.guard(`the toolset "${toolset.name}"`, () => toolset.tools(run.context)),
    );
    return Promise.all(chosen).then((tools) => this.#offerOf([...fixed, ...tools.flat()]));
  }

  async close(): Promise<void> {
    await Promise.all(this.#sources.filter((source) => !isAgent(source)).map((source) => source.close?.()));
  }

  async forgetSession(key: SessionKey): Promise<void> {
    for (const source of this.#sources) if (!isAgent(source)) await source.forgetSession?.(key);
  }

  #fixedTools(): (Tool | Agent)[] {
    const targets = this.transferTargets;
    const own = this.#sources.filter((source) => isTool(source) || isAgent(source));
    return targets.length > 0 ? [...own, transferTool(targets)] : own;
  }

  #offerOf(all: readonly (Tool | Agent)[]): Offer {
    const tools = new Map<string, Tool | AgentTool>();
    for (const tool of withDistinctNames([...new Set(all)])) {
      if (tools.has(tool.name)) throw new AdkError("config", `"${this.#agentName}" has two tools named "${tool.name}"`);
      const problem = toolNameProblem(tool.name);
      if (problem) throw new AdkError("config", problem);
      tools.set(tool.name, isAgent(tool) ? agentTool(tool) : tool);
    }
    return { tools, declarations: [...tools.values()].map(declarationOf) };
  }
}

/** Renames the tools that allow it. A name that two of them want goes to neither, so their order decides nothing. */
function withDistinctNames(all: readonly (Tool | Agent)[]): (Tool | Agent)[] {
  let waiting = all.filter((tool): tool is Tool => isTool(tool) && tool.fallbackNames !== undefined);
  const flexible = new Set<Tool | Agent>(waiting);
  const taken = new Set(all.filter((tool) => !flexible.has(tool)).map(({ name }) => name));
  const renamed = new Map<Tool | Agent, Tool>();
  for (let choice = 0; waiting.length > 0; choice++) {
    const claims = new Map<string, Tool[]>();
    for (const tool of waiting) {
      const name = choice === 0 ? tool.name : tool.fallbackNames?.[choice - 1];
      if (name !== undefined) claims.set(name, [...(claims.get(name) ?? []), tool]);
    }
    waiting = [];
    for (const [name, tools] of claims) {
      if (tools.length > 1 || taken.has(name) || toolNameProblem(name)) waiting.push(...tools);
      else for (const tool of tools) renamed.set(tool, name === tool.name ? tool : { ...tool, name });
      taken.add(name);
    }
  }
  return all.map((tool) => renamed.get(tool) ?? tool);
}

function declarationOf(tool: Tool | AgentTool): ToolDeclaration {
  const { name, parameters, response } = tool;
  const description =
    "longRunning" in tool && tool.longRunning ? `${tool.description}\n\n${LONG_RUNNING_NOTE}` : tool.description;
  return response ? { name, description, parameters, response } : { name, description, parameters };
}
