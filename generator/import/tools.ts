import { quote, suggestion } from "../diagnostics/suggest.js";
import { ConfigField } from "./config-field.js";
import { type Draft, lastPart } from "./draft.js";
import { importMcpServer } from "./mcp.js";
import { functionStub } from "./placeholders.js";

const BUILT_IN = new Map([
  ["exit_loop", "exit_loop"],
  ["google_search", "web_search"],
  ["load_artifacts", "load_artifacts"],
  ["load_memory", "search_memory"],
  ["preload_memory", "search_memory"],
]);

const HOSTED = "it runs inside Google's service; give the agent a function or an MCP server in its place";
const ASKS = "let the agent ask in its reply, or declare a long_running function";
const NO_MATCH = "there is no tool like it here; declare a function in its place";

/** ADK's other tools, and why each is left out. */
const LEFT_OUT = new Map([
  ...["google_maps_grounding", "url_context", "enterprise_web_search"].map((name) => [name, HOSTED] as const),
  ...["VertexAiSearchTool", "DiscoveryEngineSearchTool", "VertexAiLoadProfilesTool"].map(
    (name) => [name, HOSTED] as const,
  ),
  ...["APIHubToolset", "ApiRegistry", "RemoteMcpServer", "ModelConsultTool", "FunctionTool"].map(
    (name) => [name, NO_MATCH] as const,
  ),
  ["get_user_choice", ASKS],
  ["request_input", ASKS],
  ["ExampleTool", "write the examples into the instruction"],
  ["transfer_to_agent", "list the agents to hand over to under transfer"],
  ["TransferToAgentTool", "list the agents to hand over to under transfer"],
]);

const WRAPPERS = ["AgentTool", "LongRunningFunctionTool", "McpToolset", "MCPToolset"];

/** The name that an agent lists for this tool, unless it is left out. */
export function importTool(
  draft: Draft,
  tool: ConfigField,
  agent: string,
  importAgent: (reference: ConfigField) => string,
): string | undefined {
  const addNote = draft.notesOn("agents", agent);
  const reference = tool.allowOnly(["name", "args"], "a tool").required("name");
  const written = reference.text();
  const name = written.startsWith("google.adk.") ? lastPart(written) : written;
  const args = argumentsOf(tool);
  if (name === "McpToolset" || name === "MCPToolset") return importMcpServer(draft, args, agent);
  if (name === "LongRunningFunctionTool") {
    for (const other of args.fields(["func"])) addNote(other, `${other.key} is left out`);
    return functionStub(draft, args.required("func"), true);
  }
  if (name === "AgentTool") {
    args.allowOnly(["agent", "skip_summarization", "include_plugins"], name);
    if (args.get("skip_summarization").flag())
      addNote(args.get("skip_summarization"), "skip_summarization is left out: the model sees the result, and replies");
    if (args.get("include_plugins").isSet) addNote(args.get("include_plugins"), "include_plugins is left out");
    return importAgent(args.required("agent"));
  }
  const builtIn = BUILT_IN.get(name);
  if (!builtIn && (LEFT_OUT.has(name) || name !== written)) {
    addNote(reference, `the tool ${name} is left out: ${LEFT_OUT.get(name) ?? NO_MATCH}`);
    return undefined;
  }
  if (!builtIn && !name.includes(".")) {
    const known = [...BUILT_IN.keys(), ...LEFT_OUT.keys(), ...WRAPPERS];
    const hint = suggestion(name, known, "name a tool of your own by its dotted path");
    throw reference.refusal(`ADK has no built-in tool ${quote(name)}${hint}`);
  }
  if (args.isSet) addNote(args, `the args of ${name} are left out`);
  if (builtIn && builtIn !== name) addNote(reference, `${name} is now ${builtIn}, which runs when the model calls it`);
  return builtIn ?? functionStub(draft, reference, false);
}

/** Older configs give a list of names and values. */
function argumentsOf(tool: ConfigField): ConfigField {
  const args = tool.get("args");
  if (!Array.isArray(args.value)) return args;
  const entries = args.items().map((arg) => [arg.get("name").optionalText() ?? "", arg.get("value").value ?? null]);
  return new ConfigField(args.source, args.path, Object.fromEntries(entries));
}
