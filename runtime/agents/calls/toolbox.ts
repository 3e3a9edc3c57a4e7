import type { Agent } from "../../core/agent.js";
import { AdkError } from "../../core/error.js";
import type { SessionKey } from "../../core/store.js";
import type { Tool, ToolDeclaration, Toolset } from "../../core/tool.js";
import { agentsIn, isAgent, isTool, isToolset, type ToolSource } from "../../core/tool.js";
import { type AgentTool, agentTool } from "../../tools/agent-declaration.js";
import { transferTool, webSearch } from "../../tools/built-in.js";
import { chooseNames } from "../../tools/tool-names.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { toolNameProblem } from "../../values/names.js";
import { OfferedSandboxes } from "../model/offered-sandboxes.js";

/** The tools of one model call: the only ones that its reply may use. */
export interface Offer {
  /** By the name that the model sees, which may be one of a tool's fallbacks. */
  readonly tools: ReadonlyMap<string, Tool | AgentTool>;
  readonly declarations: ToolDeclaration[];
  /** Whether `web_search` is among the tools. It has no declaration, since the provider runs it. */
  readonly searchesWeb?: boolean;
}

const LONG_RUNNING_NOTE =
  "This starts work that takes long. Do not call it again for work that is still pending: its final result arrives in a later message.";

/** All that a model agent can call. */
export class Toolbox {
  readonly agentTools: readonly Agent[];
  readonly knownTools: readonly Tool[];
  readonly #agentName: string;
  readonly #sources: readonly ToolSource[];
  readonly #transfer: readonly Agent[] | (() => readonly Agent[]);
  readonly #toolsets: readonly Toolset[];
  readonly #sandboxes = new OfferedSandboxes();
  readonly #isUnchanging: boolean;
  #unchanging: Offer | undefined;

  constructor(
    agentName: string,
    sources: readonly ToolSource[],
    transfer: readonly Agent[] | (() => readonly Agent[]),
  ) {
    this.#agentName = agentName;
    this.#sources = sources;
    this.#transfer = transfer;
    this.#toolsets = sources.filter(isToolset);
    this.agentTools = agentsIn(sources);
    this.knownTools = [...sources.filter(isTool), ...this.#toolsets.flatMap(({ members = [] }) => members)];
    this.#isUnchanging = this.#toolsets.length === 0 && !this.knownTools.some((tool) => tool.describe);
    for (const { members = [] } of this.#toolsets) for (const tool of members) this.#sandboxes.add(tool);
  }

  secrets(): string[] {
    return [...this.knownTools, ...this.#toolsets].flatMap((holder) => holder.secrets?.() ?? []);
  }

  get transferTargets(): readonly Agent[] {
    return typeof this.#transfer === "function" ? this.#transfer() : this.#transfer;
  }

  offer(run: AgentRun): Offer | Promise<Offer> {
    if (this.#isUnchanging) {
      this.#unchanging ??= this.#offerOf(this.#fixedTools());
      return this.#unchanging;
    }
    const fixed = this.#fixedTools();
    const chosen = this.#toolsets.map((toolset) =>
      run.guard(`the toolset "${toolset.name}"`, () => toolset.tools(run.context)),
    );
    return Promise.all(chosen).then(async (lists) => {
      const offered = lists.flat();
      for (const tool of offered) if (isTool(tool)) this.#sandboxes.add(tool);
      const offer = this.#offerOf([...fixed, ...offered]);
      for (const [index, { name }] of offer.declarations.entries()) {
        const tool = offer.tools.get(name);
        if (!tool || !("describe" in tool)) continue;
        const description = await run.guard(`the tool "${name}"`, () => tool.describe?.(run.context));
        if (description) offer.declarations[index] = declarationOf(name, { ...tool, description });
      }
      return offer;
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.#sources.filter((source) => !isAgent(source)).map((source) => source.close?.()));
    await this.#sandboxes.close();
  }

  async forgetSession(key: SessionKey): Promise<void> {
    for (const source of this.#sources) if (!isAgent(source)) await source.forgetSession?.(key);
    await this.#sandboxes.forgetSession(key);
  }

  #fixedTools(): (Tool | Agent)[] {
    const targets = this.transferTargets;
    const own = this.#sources.filter((source) => isTool(source) || isAgent(source));
    return targets.length > 0 ? [...own, transferTool(targets)] : own;
  }

  #offerOf(listed: readonly (Tool | Agent)[]): Offer {
    const all = [...new Set(listed)];
    const chosen = chooseNames(all);
    const tools = new Map<string, Tool | AgentTool>();
    for (const tool of all) {
      const name = chosen.get(tool) ?? tool.name;
      if (tools.has(name)) throw new AdkError("config", `"${this.#agentName}" has two tools named "${name}"`);
      const problem = toolNameProblem(name);
      if (problem) throw new AdkError("config", problem);
      tools.set(name, isAgent(tool) ? agentTool(tool) : tool);
    }
    const declarations = [...tools].flatMap(([name, tool]) => (tool === webSearch ? [] : declarationOf(name, tool)));
    return { tools, declarations, searchesWeb: declarations.length < tools.size };
  }
}

function declarationOf(name: string, tool: Tool | AgentTool): ToolDeclaration {
  const { parameters, response } = tool;
  const description =
    "longRunning" in tool && tool.longRunning ? `${tool.description}\n\n${LONG_RUNNING_NOTE}` : tool.description;
  return response ? { name, description, parameters, response } : { name, description, parameters };
}
