import { quote, suggestion } from "../diagnostics/suggest.js";
import type { ConfigField } from "./config-field.js";
import { lastPart } from "./draft.js";
import { AGENT_HOOKS, MODEL_HOOKS } from "./placeholders.js";

export const COMMON_KEYS = [
  "agent_class",
  "name",
  "description",
  "sub_agents",
  ...AGENT_HOOKS.map((hook) => `${hook}_callbacks`),
];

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

/**
 * Returns a config's class, having checked the agent's name and, for a built-in class, its keys. Other classes take any
 * keys.
 */
export function agentClassOf(config: ConfigField): AgentClass {
  const field = config.get("agent_class");
  const written = field.optionalText() ?? "LlmAgent";
  const isAdks = !written.includes(".") || written.startsWith("google.adk.");
  const short = isAdks ? lastPart(written).replace(/^Agent$/, "LlmAgent") : written;
  const builtIn = Object.hasOwn(OWN_KEYS, short) ? (short as keyof typeof OWN_KEYS) : undefined;
  if (builtIn) config.allowOnly([...COMMON_KEYS, ...OWN_KEYS[builtIn]], builtIn);
  else if (!written.includes(".") && written !== "Workflow" && written !== "BaseAgent") {
    const hint = suggestion(written, Object.keys(OWN_KEYS), "name a class of your own by its dotted path");
    throw field.refusal(`ADK has no agent class ${quote(written)}${hint}`);
  }
  const name = config.required("name");
  if (!/^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(name.text()))
    throw name.refusal(`the agent's name ${quote(name.text())} is not an identifier: use letters, digits and _`);
  if (name.text() === "user") throw name.refusal('ADK reserves the name "user" for the user\'s messages');
  return builtIn ?? (short === "Workflow" ? short : "custom");
}
