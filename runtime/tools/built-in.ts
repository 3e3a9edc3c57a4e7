import type { Agent } from "../core/agent.js";
import { mimeTypeOf } from "../core/content.js";
import type { ToolContext } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { JsonObject } from "../core/json.js";
import type { Tool } from "../core/tool.js";
import { artifactText } from "../values/media.js";
import { type FunctionToolOptions, functionTool } from "./function-tool.js";

function reading<Args>(options: FunctionToolOptions<Args>): Tool {
  return { ...functionTool(options), idempotent: true, onlyReads: true };
}

export const exitLoop: Tool = functionTool({
  name: "exit_loop",
  idempotent: true,
  description: "Ends the loop that you are working in. Call it only when your instructions say to.",
  execute(_, { actions }) {
    actions.escalate = true;
    actions.skipSummarization = true;
    return {};
  },
});

export const loadArtifacts: Tool = reading<{ artifact_names?: string[] }>({
  name: "load_artifacts",
  description: "Loads the files that were saved in this conversation. Call it with no names to list them.",
  parameters: {
    type: "object",
    properties: { artifact_names: { type: "array", items: { type: "string" } } },
    additionalProperties: false,
  },
  async execute({ artifact_names: names = [] }, ctx) {
    if (names.length === 0) return { available: await ctx.artifacts.list() };
    const artifacts: JsonObject[] = [];
    for (const name of new Set(names)) artifacts.push(await loadArtifact(name, ctx));
    return { artifacts };
  },
});

async function loadArtifact(name: string, ctx: ToolContext): Promise<JsonObject> {
  const artifact = await ctx.artifacts.load(name);
  if (!artifact) {
    const available = (await ctx.artifacts.list()).join(", ") || "none";
    throw new AdkError("artifact", `there is no artifact ${JSON.stringify(name)} (the artifacts are: ${available})`);
  }
  const text = artifactText(artifact);
  if (text !== undefined) return { name, text };
  ctx.attach(artifact);
  return { name, attached: mimeTypeOf(artifact) ?? "" };
}

export const searchMemory: Tool = reading<{ query: string }>({
  name: "search_memory",
  description: "Searches this user's earlier conversations for the given words.",
  parameters: {
    type: "object",
    properties: { query: { type: "string" } },
    required: ["query"],
    additionalProperties: false,
  },
  async execute({ query }, ctx) {
    const entries = await ctx.searchMemory(query);
    return {
      memories: entries.map(({ author, text, timestamp }) => ({
        author,
        text,
        time: new Date(timestamp * 1000).toISOString(),
      })),
    };
  },
});

/** The provider's own search. A model is not offered it as a function: its request has `config.webSearch`. */
export const webSearch: Tool = functionTool({
  name: "web_search",
  description: "Searches the web.",
  parameters: { type: "object" },
  execute() {
    throw new AdkError("tool", "web_search is run by the model's provider, and cannot be called as a function");
  },
});

/** The tools that a spec may list without declaring them. */
export const BUILT_IN_TOOLS: ReadonlyMap<string, Tool> = new Map(
  [exitLoop, loadArtifacts, searchMemory, webSearch].map((tool) => [tool.name, tool]),
);

export const TRANSFER_TOOL = "transfer_to_agent";

export function transferTool(targets: readonly Agent[]): Tool {
  const choices = targets.map(({ name, description }) => (description ? `- ${name}: ${description}` : `- ${name}`));
  return functionTool<{ agent_name: string }>({
    name: TRANSFER_TOOL,
    idempotent: true,
    description: `Hands the conversation to another agent, when that one is better suited to it.\n${choices.join("\n")}`,
    parameters: {
      type: "object",
      properties: { agent_name: { type: "string", enum: targets.map(({ name }) => name) } },
      required: ["agent_name"],
      additionalProperties: false,
    },
    execute({ agent_name }, { actions }) {
      actions.transferToAgent = agent_name;
      return { transferred_to: agent_name };
    },
  });
}
