import { quote, suggestion } from "../diagnostics/suggest.js";
import type { ConfigField } from "./config-field.js";
import { lastPart } from "./draft.js";

export const AGENT_HOOKS = ["before_agent", "after_agent"] as const;
export const MODEL_HOOKS = ["before_model", "after_model", "before_tool", "after_tool"] as const;

export const COMMON_KEYS = [
  "agent_class",
  "name",
  "description",
  "sub_agents",
  ...AGENT_HOOKS.map((hook) => `${hook}_callbacks`),
];

/** What a model agent may say about how it runs as a node of a `Workflow`, which a spec cannot. */
export const NODE_KEYS = ["mode", "timeout", "retry_config", "rerun_on_resume", "wait_for_output", "state_schema"];
export const WORKER_KEYS = ["parallel_worker", "max_parallel_workers"];

const OWN_KEYS = {
  LlmAgent: [
    "instruction",
    "static_instruction",
    "model",
    "model_code",
    "disallow_transfer_to_parent",
    "disallow_transfer_to_peers",
    "input_schema",
    "input_schema_code",
    "output_schema",
    "output_schema_code",
    "output_key",
    "include_contents",
    "tools",
    "generate_content_config",
    ...MODEL_HOOKS.map((hook) => `${hook}_callbacks`),
  ],
  LoopAgent: ["max_iterations"],
  SequentialAgent: [],
  ParallelAgent: [],
};

export type AgentClass = keyof typeof OWN_KEYS | "Workflow" | "custom";

export function isModelAgentKey(key: string): boolean {
  return [COMMON_KEYS, OWN_KEYS.LlmAgent, NODE_KEYS, WORKER_KEYS].some((keys) => keys.includes(key));
}

/** One of ADK's classes without its module, or else the class as it is written. */
export function shortClassName(config: ConfigField): string {
  const written = config.get("agent_class").optionalText() ?? "LlmAgent";
  const isAdks = !written.includes(".") || written.startsWith("google.adk.");
  return isAdks ? lastPart(written).replace(/^Agent$/, "LlmAgent") : written;
}

/**
 * Returns a config's class, having checked the agent's name and, for a built-in class, its keys. Other classes take any
 * keys.
 */
export function agentClassOf(config: ConfigField): AgentClass {
  const field = config.get("agent_class");
  const written = field.optionalText() ?? "LlmAgent";
  const short = shortClassName(config);
  const builtIn = Object.hasOwn(OWN_KEYS, short) ? (short as keyof typeof OWN_KEYS) : undefined;
  // These are allowed, but are too rare to suggest for a misspelt key.
  const rare = [...NODE_KEYS, ...WORKER_KEYS].filter(
    (key) => builtIn === "LlmAgent" && config.get(key).value !== undefined,
  );
  if (builtIn) config.allowOnly([...COMMON_KEYS, ...OWN_KEYS[builtIn], ...rare], builtIn);
  else if (!written.includes(".") && !["Workflow", "BaseAgent", "FunctionNode", "JoinNode"].includes(written)) {
    const hint = suggestion(written, Object.keys(OWN_KEYS), "name a class of your own by its dotted path");
    throw field.refusal(`ADK has no agent class ${quote(written)}${hint}`);
  }
  const name = config.required("name");
  if (!/^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(name.text()))
    throw name.refusal(`the agent's name ${quote(name.text())} is not an identifier: use letters, digits and _`);
  if (name.text() === "user") throw name.refusal('ADK reserves the name "user" for the user\'s messages');
  return builtIn ?? (short === "Workflow" ? short : "custom");
}
