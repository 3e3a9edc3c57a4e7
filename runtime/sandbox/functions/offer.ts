import type { Agent } from "../../core/agent.js";
import type { ReadonlyContext } from "../../core/context.js";
import { AdkError } from "../../core/error.js";
import { isAgent, isToolset, type Language, type Tool, type ToolSource, type Toolset } from "../../core/tool.js";
import { agentTool } from "../../tools/agent-declaration.js";
import { chooseNames } from "../../tools/tool-names.js";
import { LANGUAGES } from "../languages.js";
import { type HostDeclaration, pathOf } from "./host-declaration.js";

export interface HostFunction extends HostDeclaration {
  readonly tool: Tool | Agent;
  /** The name that a model's call of it would have. */
  readonly callName: string;
}

/** The host functions of one call: the only ones that its code may use. */
export interface FunctionOffer {
  readonly functions: readonly HostFunction[];
  readonly byPath: ReadonlyMap<string, HostFunction>;
  /** Whether any of them may have to wait for approval. */
  readonly mayWait: boolean;
}

type Member = readonly [tool: Tool | Agent, toolset: Toolset | undefined];

/** All that a sandbox lists under `functions`. */
export class FunctionSources {
  /** As far as they are known before a run. */
  readonly known: FunctionOffer;
  readonly hasToolsets: boolean;
  readonly #sandbox: string;
  readonly #language: Language;
  readonly #sources: readonly ToolSource[];
  #latest: { readonly members: readonly Member[]; readonly offer: FunctionOffer } | undefined;

  constructor(sandbox: string, language: Language, sources: readonly ToolSource[]) {
    this.#sandbox = sandbox;
    this.#language = language;
    this.#sources = sources;
    this.hasToolsets = sources.some(isToolset);
    this.known = this.#offerOf(sources.flatMap((source): Member[] => (isToolset(source) ? [] : [[source, undefined]])));
  }

  /** Asks each toolset. While they offer the same tools, it gives the same object. */
  async offer(ctx: ReadonlyContext): Promise<FunctionOffer> {
    const lists = this.#sources.map(async (source): Promise<Member[]> => {
      return isToolset(source) ? (await source.tools(ctx)).map((tool) => [tool, source]) : [[source, undefined]];
    });
    const members = (await Promise.all(lists)).flat();
    const before = this.#latest?.members;
    const isSame = before?.length === members.length && members.every(([tool], index) => tool === before[index]?.[0]);
    if (!this.#latest || !isSame) this.#latest = { members, offer: this.#offerOf(members) };
    return this.#latest.offer;
  }

  #offerOf(members: readonly Member[]): FunctionOffer {
    const { identifierFor, nameProblem } = LANGUAGES[this.#language];
    const globalFor = (name: string): string => identifierFor(name) + (nameProblem(identifierFor(name)) ? "_" : "");
    const nameOf = ([{ name }, toolset]: Member): string =>
      toolset?.isNamespace ? identifierFor(name) : globalFor(name);
    const callNames = chooseNames([...new Set(members.map(([tool]) => tool))]);
    const byPath = new Map<string, HostFunction>();
    const isExact = (member: Member): boolean => nameOf(member) === member[0].name;
    // A name that had to be changed gives way to one that did not.
    for (const member of [...members.filter(isExact), ...members.filter((other) => !isExact(other))]) {
      const [tool, toolset] = member;
      const namespace = toolset?.isNamespace ? globalFor(toolset.name) : undefined;
      let name = nameOf(member);
      const holder = (): Tool | Agent | undefined => byPath.get(pathOf({ namespace, name }))?.tool;
      while (!isExact(member) && holder() && holder() !== tool) name += "_";
      if (holder() === tool) continue;
      if (holder()) throw this.#refusal(`has two functions named "${pathOf({ namespace, name })}"`);
      if (!isAgent(tool) && tool.sandbox) throw this.#refusal(`cannot call the sandbox "${tool.name}"`);
      const declared = { ...declarationOf(tool), name, namespace, group: toolset?.name };
      byPath.set(pathOf(declared), { ...declared, tool, callName: callNames.get(tool) ?? tool.name });
    }
    const functions = [...byPath.values()];
    const hidden = functions.find(({ namespace }) => namespace !== undefined && byPath.has(namespace));
    if (hidden) throw this.#refusal(`has a function and a namespace named "${hidden.namespace}"`);
    return { functions, byPath, mayWait: functions.some(({ mayWait }) => mayWait) };
  }

  #refusal(problem: string): AdkError {
    return new AdkError("config", `sandbox ${this.#sandbox} ${problem}`);
  }
}

function declarationOf(tool: Tool | Agent): Omit<HostDeclaration, "name"> {
  const { description, parameters } = isAgent(tool) ? agentTool(tool) : tool;
  return {
    description,
    parameters,
    response: tool.response ?? (isAgent(tool) ? undefined : tool.describedResponse),
    mayWait: isAgent(tool) || tool.needsApproval !== undefined,
  };
}
