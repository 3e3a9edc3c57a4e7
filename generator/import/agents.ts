import { posix, win32 } from "node:path";
import { compact } from "../../runtime/values/json.js";
import type { Place } from "../diagnostics/diagnostic.js";
import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import type { ReadFile } from "../source/text-file.js";
import { type AgentClass, agentClassOf, COMMON_KEYS, NODE_KEYS, WORKER_KEYS } from "./agent-class.js";
import { type ConfigField, openConfig, Refusal } from "./config-field.js";
import { type AddNote, asToolName, DEFAULT_ROUNDS, type Draft } from "./draft.js";
import { readGraph } from "./graph.js";
import { NoPlan } from "./graph-plan.js";
import { importInstruction } from "./instruction.js";
import { importModel, importSettings } from "./model.js";
import { customStub, hookStubs, typeStub } from "./placeholders.js";
import { importOutputKey, savingAgents, separateBranches } from "./saved-keys.js";
import { textWithoutTokens } from "./secrets.js";
import { importTool } from "./tools.js";
import { importWorkflow } from "./workflow.js";

const MAX_AGENTS = 1000;
const MAX_NESTING = 64;
const MAX_CHARACTERS = 8 * 2 ** 20;

/** How an agent is reached from the root. ADK builds a new agent for each reference, so one file can give several. */
interface Placement {
  readonly role: "step" | "node" | "tool" | "transfer";
  /** The files that refer to one another from the root down to this agent. */
  readonly chain: readonly string[];
  readonly model?: string | undefined;
  readonly inLoop?: boolean | undefined;
  readonly inParallel?: boolean | undefined;
}

export class AgentImport {
  /** The config that each agent comes from. */
  readonly #configs = new Map<string, ConfigField>();
  readonly #files = new Map<string, ReturnType<typeof openConfig>>();
  readonly #reusable = new Map<string, string>();
  #characters = 0;

  constructor(
    readonly draft: Draft,
    readonly read: ReadFile,
  ) {}

  /** Imports the agent of a file, and all beneath it. `siblings` are the agents that its parent already lists. */
  file(path: string, reference: Place, placement: Placement, siblings: readonly string[] = []): string {
    const { draft } = this;
    const chain = [...placement.chain, path];
    if (placement.chain.includes(path))
      throw new Refusal(
        reference,
        `these files refer to each other in a cycle: ${chain.slice(chain.indexOf(path)).join(" -> ")}`,
      );
    if (chain.length > MAX_NESTING) throw new Refusal(reference, `agents nest past the limit of ${MAX_NESTING} levels`);

    // A copy is needed only where it would differ: in its model, its transfers, its input or the keys that a branch saves.
    const identity = JSON.stringify([path, placement.role, placement.model, placement.inLoop]);
    const canShare = (name: string): boolean =>
      placement.role !== "transfer" &&
      placement.role !== "node" &&
      !(placement.inParallel && savingAgents(draft, name).length > 0);
    const earlier = this.#reusable.get(identity);
    if (earlier !== undefined && !siblings.includes(earlier) && canShare(earlier)) return earlier;

    const opened = this.#files.get(path) ?? openConfig(path, this.read, reference);
    this.#files.set(path, opened);
    const { config, repeatedKeys } = opened;
    this.#characters += config.source.file.text.length;
    if (this.#characters > MAX_CHARACTERS)
      throw new Refusal(reference, "the agents' configs are past the limit of 8 MiB in all");
    const name = this.#agent(config, { ...placement, chain });
    for (const place of repeatedKeys)
      draft.notesOn("agents", name)({ place }, "this key is repeated; as in ADK, only its last value counts");
    if (canShare(name)) this.#reusable.set(identity, name);
    return name;
  }

  #agent(config: ConfigField, placement: Placement): string {
    const { draft } = this;
    const agentClass = agentClassOf(config);
    const name = this.#claim(config.get("name").text(), config.get("name"), placement);
    const addNote = draft.notesOn("agents", name);
    this.#configs.set(name, config);
    const unused = agentClass === "LlmAgent" ? [...NODE_KEYS, ...(placement.role === "node" ? [] : WORKER_KEYS)] : [];
    for (const field of config.fields()) if (unused.includes(field.key)) addNote(field, `${field.key} is left out`);
    const description = config.get("description");
    draft.agents.set(
      name,
      compact<Written.Agent>({
        description: description.optionalText() && textWithoutTokens(description, addNote).trim(),
        ...this.#body(agentClass, config, name, { ...placement, role: "step" }),
        hooks: hookStubs(draft, config, name, agentClass === "LlmAgent"),
      }),
    );
    return name;
  }

  #claim(written: string, at: ConfigField, { role }: Placement): string {
    if (this.draft.agents.size >= MAX_AGENTS) throw at.refusal(`the project is past the limit of ${MAX_AGENTS} agents`);
    const isAllowed = role !== "tool" && /^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u.test(written);
    const name = this.draft.claim("agents", written, isAllowed ? written : asToolName(written), at);
    // This entry is replaced later. It is added now so that a parent is written above its children.
    this.draft.agents.set(name, { custom: true });
    return name;
  }

  #reference(reference: ConfigField, placement: Placement, addNote: AddNote, siblings?: readonly string[]): string {
    const [target, second] = reference.allowOnly(["config_path", "code"], "a reference to an agent").fields();
    if (!target || second) throw reference.refusal("a reference to an agent needs exactly one of config_path and code");
    if (target.key === "config_path") return this.#path(target, placement, addNote, siblings);
    const dotted = target.dottedName();
    const [module = "", last = ""] = dotted.split(".").slice(-2);
    const name = this.#claim(/^(root_)?agent$/i.test(last) && module ? module : last, target, placement);
    this.draft.notesOn("agents", name)(
      target,
      `TODO: ${name} is a stub for the agent ${dotted}, which is defined in code; declare it here, or write its handler`,
    );
    return name;
  }

  #path(target: ConfigField, placement: Placement, addNote: AddNote, siblings?: readonly string[]): string {
    const relative = posix.normalize(target.text().replaceAll("\\", "/"));
    if (win32.isAbsolute(relative)) throw target.refusal("ADK refuses an absolute config_path; make it relative");
    if (relative.startsWith("../"))
      addNote(target, "this path leaves its file's folder, which only older versions of ADK allow; it was followed");
    return this.file(posix.join(posix.dirname(target.source.file.path), relative), target.place, placement, siblings);
  }

  #subAgents(config: ConfigField, placement: Placement, addNote: AddNote): string[] {
    const names: string[] = [];
    for (const reference of config.get("sub_agents").items())
      names.push(this.#reference(reference, placement, addNote, names));
    return names;
  }

  #body(agentClass: AgentClass, config: ConfigField, name: string, placement: Placement): Written.Agent {
    const addNote = this.draft.notesOn("agents", name);
    if (agentClass === "LlmAgent") return this.#modelAgent(config, name, placement, addNote);
    if (agentClass === "Workflow") return this.#workflow(config, name, placement, addNote);
    if (agentClass === "custom") {
      const why = `its class ${config.get("agent_class").text()} is code`;
      return customStub(config, name, why, this.#subAgents(config, placement, addNote), addNote);
    }
    const inner = {
      ...placement,
      inLoop: placement.inLoop || agentClass === "LoopAgent",
      inParallel: placement.inParallel || agentClass === "ParallelAgent",
    };
    const agents = this.#subAgents(config, inner, addNote);
    if (agents.length === 0) {
      addNote(
        config.get("agent_class"),
        `TODO: ${name} is a stub, since a ${agentClass} with no sub_agents does nothing`,
      );
      return { custom: true };
    }
    if (agentClass === "SequentialAgent") return { sequence: agents };
    if (agentClass === "ParallelAgent") {
      separateBranches(this.draft, agents, this.#configs);
      return { parallel: agents };
    }
    if (placement.inLoop)
      addNote(config.get("agent_class"), "exit_loop now ends only this inner loop; in ADK it ends the outer ones too");
    const cap = config.get("max_iterations");
    if (cap.isSet && cap.integer() > 0) return { loop: { agents, max_rounds: cap.integer() } };
    addNote(
      cap.isSet ? cap : config.get("agent_class"),
      `a loop needs a cap, and this one has no max_iterations above 0, so max_rounds is ${DEFAULT_ROUNDS}`,
    );
    return { loop: { agents, max_rounds: DEFAULT_ROUNDS } };
  }

  #workflow(config: ConfigField, name: string, placement: Placement, addNote: AddNote): Written.Agent {
    // Which nodes run side by side is known only once all are read.
    const asNode: Placement = { ...placement, role: "node", inParallel: true };
    const graph = readGraph(config.get("edges"), (written) => {
      let agent: string;
      if (!written.isMap) agent = this.#path(written, asNode, addNote);
      else agent = written.get("name").isSet ? this.#agent(written, asNode) : this.#reference(written, asNode, addNote);
      return { name: agent, config: this.#configs.get(agent) };
    });
    try {
      const agent = importWorkflow(this.draft, graph, name, this.#configs);
      const others = config.fields([...COMMON_KEYS.filter((key) => key !== "sub_agents"), "edges"]);
      for (const field of others) addNote(field, `${field.key} is left out`);
      return agent;
    } catch (error) {
      if (!(error instanceof NoPlan)) throw error;
      for (const node of graph.nodes)
        if (node.kind === "code") addNote(node.at, `the node ${node.name} is code, and is left out`);
      const agents = graph.nodes.flatMap((node) => (node.kind === "agent" ? [node.name] : []));
      return customStub(config, name, error.message, agents, addNote);
    }
  }

  #modelAgent(config: ConfigField, name: string, placement: Placement, addNote: AddNote): Written.Agent {
    const { draft } = this;
    const model = importModel(config, placement.model, addNote);
    const instruction = importInstruction(draft, config, addNote);
    const children = this.#subAgents(config, { ...placement, role: "transfer", model }, addNote);
    this.#linkChildren(name, children);
    // An agent that serves as a tool has no parent, and so inherits no model.
    const asTool: Placement = { role: "tool", chain: placement.chain, inParallel: placement.inParallel };
    const tools = config
      .get("tools")
      .items()
      .flatMap((tool) => importTool(draft, tool, name, (agent) => this.#reference(agent, asTool, addNote)) ?? []);
    const schema = (key: string): ConfigField | undefined =>
      [config.get(key), config.get(`${key}_code`)].find((one) => one.isSet);
    const [input, output] = [schema("input_schema"), schema("output_schema")];
    if (input) addNote(input, "input_schema is left out: as a tool, an agent takes one text, request");
    const contents = config.get("include_contents");
    if (contents.isSet && contents.text() !== "default" && contents.text() !== "none")
      throw contents.refusal("include_contents must be default or none");
    for (const flag of ["parent", "peers"]) config.get(`disallow_transfer_to_${flag}`).flag();
    return compact<Written.Agent>({
      model,
      settings: importSettings(config.get("generate_content_config"), model, addNote),
      instruction,
      tools: unlessEmpty([...new Set(tools)]),
      transfer: unlessEmpty(children),
      output: output && typeStub(draft, output, addNote),
      save_as: importOutputKey(config.get("output_key"), addNote),
      history: contents.value === "none" ? "none" : undefined,
    });
  }

  /** Beneath a model agent, a model agent may transfer to that parent and to its peers, unless it forbids that. */
  #linkChildren(parent: string, children: readonly string[]): void {
    for (const child of children) {
      const [agent, config] = [this.draft.agents.get(child), this.#configs.get(child)];
      if (agent?.instruction === undefined || !config) continue;
      const transfer = [
        ...(agent.transfer ?? []),
        ...(config.get("disallow_transfer_to_parent").flag() ? [] : [parent]),
        ...(config.get("disallow_transfer_to_peers").flag() ? [] : children.filter((peer) => peer !== child)),
      ];
      if (transfer.length > 0) this.draft.agents.set(child, { ...agent, transfer });
    }
  }
}
