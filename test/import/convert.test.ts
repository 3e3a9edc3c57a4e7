import { describe, expect, it } from "vitest";
import { parseInstruction } from "../../runtime/agents/model/instruction.js";
import { convert } from "../support/import.js";

const llm = (name, more = {}) => ({ name, instruction: "Help.", ...more });
const subs = (...paths) => ({ sub_agents: paths.map((path) => ({ config_path: `${path}.yaml` })) });
const flow = (kind, name, ...paths) => ({ agent_class: `${kind}Agent`, name, ...subs(...paths) });
const agentTool = (path) => ({ name: "AgentTool", args: { agent: { config_path: `${path}.yaml` } } });
const one = (more) => convert({ "root.yaml": llm("root", more) });

describe("agents", () => {
  it("transfer to children, parent and peers as ADK allows, and inherit the nearest model", () => {
    const { agents } = convert({
      "root.yaml": llm("root", { model: "gemini-2.5-pro", ...subs("a", "b", "sub/steps"), tools: [agentTool("tool")] }),
      "a.yaml": llm("a", { disallow_transfer_to_peers: "yes", model: "ollama_chat/qwen3" }),
      "b.yaml": llm("b", { disallow_transfer_to_parent: true }),
      "sub/steps.yaml": flow("Sequential", "steps", "c"),
      "sub/c.yaml": llm("c", { include_contents: "none", output_key: "user:last-answer" }),
      "tool.yaml": llm("tool"),
    });
    expect(agents.root).toMatchObject({ transfer: ["a", "b", "steps"], tools: ["tool"] });
    expect(agents.a).toMatchObject({ transfer: ["root"], model: "ollama/qwen3" });
    expect(agents.b.transfer).toEqual(["a", "steps"]);
    expect(agents.c).toEqual({
      model: "gemini/gemini-2.5-pro",
      instruction: "Help.",
      history: "none",
      save_as: "user:last_answer",
    });
    expect(agents.tool.model).toBe("gemini/gemini-3.5-flash");
  });

  it("copy a file that is referenced twice only where the copies differ", () => {
    const { agents } = convert({
      "root.yaml": llm("root", subs("a", "b")),
      "a.yaml": llm("a", { ...subs("c"), tools: [agentTool("tool")] }),
      "b.yaml": llm("b", { ...subs("c"), tools: [agentTool("tool")] }),
      "c.yaml": llm("c"),
      "tool.yaml": llm("tool"),
    });
    expect([agents.c.transfer, agents.c_2.transfer]).toEqual([["a"], ["b"]]);
    expect([agents.a.tools, agents.b.tools]).toEqual([["tool"], ["tool"]]);
  });

  it("get a cap for a loop, and a key for each parallel branch", () => {
    const { agents, notes } = convert({
      "root.yaml": flow("Loop", "root", "both"),
      "both.yaml": flow("Parallel", "both", "a", "a"),
      "a.yaml": llm("a", { output_key: "out" }),
    });
    expect(agents.root.loop).toEqual({ agents: ["both"], max_rounds: 10 });
    expect(agents.both.parallel.map((name) => agents[name].save_as)).toEqual(["out", "out_2"]);
    expect(notes).toMatch(/a.yaml:3 a parallel branch.*root.yaml:1 a loop needs a cap/s);
  });

  it("become stubs when they are code or empty", () => {
    const { agents, notes } = convert({
      "root.yaml": { agent_class: "Workflow", name: "root", edges: [["START", ".code.step", "own.yaml", "idle.yaml"]] },
      "own.yaml": { agent_class: "app.Own", name: "own", api_key: "hunter2", sub_agents: [{ code: "app.life.agent" }] },
      "idle.yaml": flow("Sequential", "idle"),
    });
    const stub = { custom: true };
    expect(agents).toMatchObject({
      root: { sequence: ["step_step", "own", "idle"] },
      own: stub,
      life: stub,
      idle: stub,
    });
    expect(notes).toMatch(/own.yaml:3 api_key is left out.*root.yaml:5 TODO: step is a stub/s);
    expect(notes).not.toContain("hunter2");
  });

  it("take the last value of a repeated key", () => {
    const { agents, notes } = convert({ "root.yaml": "name: a\ninstruction: one\ninstruction: two\n" });
    expect(agents.a.instruction).toBe("two");
    expect(notes).toContain("root.yaml:3 this key is repeated");
  });
});

it("renames what collides or what a provider would refuse", () => {
  const names = ["a.find", "b.find", "a.get_x", "a.getX", "a.root", "a.exit_loop", "a.größe", "a.constructor"];
  const { agents, types } = one({
    tools: names.map((name) => ({ name })),
    before_model_callbacks: [{ name: "a.log" }],
    after_model_callbacks: [{ name: "a.log" }],
    output_schema: { name: "a.AppState" },
  });
  expect(agents.root.tools).toEqual([
    "find",
    "find_2",
    "get_x",
    "getX_2",
    "root_2",
    "exit_loop_2",
    "gro_e",
    "constructor",
  ]);
  expect(agents.root.hooks).toEqual({ before_model: ["log"], after_model: ["log_2"] });
  expect(types).toEqual({ [agents.root.output]: "json" });
});

it.each([
  ["{{a}} { b? } {{{user:c}}} {artifact.d.txt}", "<a> <b> <user:c> <d.txt>"],
  ...[
    '{"a": 1} {a.b} {{a b}}',
    "{a.b?} {{a.b}} {{{user:a.b-c}}} \\{a.b}",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the braces are an instruction's.
    "${a} ${{a}}",
    "\\{a} \\{{a}}",
    "  indented\n\n# text\n\n\n",
    "a\r\nb",
    "",
  ].map((text) => [text, text]),
])("reads the instruction %j as ADK does", (instruction, meaning) => {
  const pieces = parseInstruction(one({ instruction }).agents.root.instruction);
  expect(pieces.map((piece) => (typeof piece === "string" ? piece : `<${piece.name}>`)).join("")).toBe(meaning);
});

it("declares the keys that nothing saves, at the line that reads them", () => {
  const { state, notes, text } = one({ instruction: "Use\n{own?} and\n{{topic}}\n", output_key: "own" });
  expect(state).toEqual({ "topic?": "json" });
  expect(notes).toContain("root.yaml:5 TODO: no agent saves topic");
  expect(text).toMatch(/^# yaml-language-server: \$schema=\.\.\/node_modules.*# root.yaml:5: TODO.*instruction: \|\n/s);
});

it("carries settings and built-in tools over, and lists the rest", () => {
  const { agents, notes } = one({
    generate_content_config: {
      temperature: 0,
      maxOutputTokens: "9",
      stop_sequences: ["END"],
      top_k: 3,
      top_p: 7,
      labels: {},
    },
    tools: [{ name: "google_search" }, { name: "load_memory" }, { name: "google.adk.tools.load_artifacts" }],
  });
  expect(agents.root.settings).toEqual({
    temperature: 0,
    max_output_tokens: 9,
    stop: ["END"],
    provider_options: { generationConfig: { topK: 3 } },
  });
  expect(agents.root.tools).toEqual(["web_search", "search_memory", "load_artifacts"]);
  expect(notes).toMatch(/:9 top_p is left out.*:10 labels is left out.*:12 google_search is now web_search/s);
});

it("copies no secret of an MCP server", () => {
  const server = (args) => ({ name: "McpToolset", args });
  const args = ["-y", "server", "--token", "hunter", "--api-key=hunter", "postgres://me:hunter@db/x", "X-Auth: hunter"];
  const { mcp, text, notes } = one({
    instruction: "Use sk-hunter0123456789abc.",
    tools: [
      server({
        stdio_server_params: { command: "npx", args, env: { PASSWORD: "hunter", ODD: "hunter2!", LEVEL: "debug" } },
      }),
      server({ streamable_http_connection_params: { url: "https://example.com/mcp?k=hunter" }, tool_filter: ["a"] }),
      server({
        sse_connection_params: { url: "https://example.com/sse", headers: { Authorization: "hunter" } },
        auth_credential: { api_key: "hunter" },
      }),
      server({ streamable_http_connection_params: { url: "https://example.com/s/hunter0123456789abc/mcp" } }),
    ],
  });
  expect(text + notes).not.toContain("hunter");
  expect(mcp.root_mcp.args.slice(0, 4)).toEqual(["-y", "server", "--token", { from_env: "ROOT_MCP_ARG_4" }]);
  expect(mcp.root_mcp.env).toEqual({ PASSWORD: { from_env: "PASSWORD" }, ODD: { from_env: "ODD" }, LEVEL: "debug" });
  expect(mcp.root_mcp_2).toEqual({ url: { from_env: "ROOT_MCP_2_URL" }, tools: ["a"] });
  expect(mcp.root_mcp_3.url).toBe("https://example.com/sse");
  expect(notes).toMatch(/SSE transport.*auth_credential is left out/s);
});

it.each([
  ["", 1, "must be a map"],
  [{ name: "a" }, 1, 'needs "instruction"'],
  [llm("my-agent"), 1, "not an identifier"],
  [llm("user"), 1, "reserves"],
  [llm("a", { modle: "x" }), 3, 'did you mean "model"'],
  [llm("a", { agent_class: "LLMAgent" }), 3, 'did you mean "LlmAgent"'],
  [llm("a", { agent_class: "LoopAgent" }), 2, 'LoopAgent has no key "instruction"'],
  [llm("a", { include_contents: "all" }), 3, "default or none"],
  [llm("a", { model: "x", model_code: { name: "a.b" } }), 4, "only one of"],
  [llm("a", { tools: [{ name: "search" }] }), 4, "no built-in tool"],
  [llm("a", { tools: [{ name: "McpToolset", args: {} }] }), 5, "exactly one of"],
  [llm("a", { generate_content_config: { system_instruction: "x" } }), 4, "ADK refuses"],
  [llm("a", { sub_agents: [{ code: "a.b", config_path: "c.yaml" }] }), 4, "exactly one of"],
  [llm("a", subs("gone")), 4, "cannot read gone.yaml"],
  [llm("a", subs("/etc/a")), 4, "absolute"],
  [llm("a", subs("./root")), 4, "cycle: root.yaml -> root.yaml"],
])("refuses %j at line %i", (config, line, cause) => {
  expect(() => convert({ "root.yaml": config })).toThrow(
    expect.objectContaining({ message: expect.stringContaining(cause), place: expect.objectContaining({ line }) }),
  );
});

it("refuses references that multiply past the limit", () => {
  const levels = Array.from({ length: 40 }, (_, n) => [`${n}.yaml`, llm(`a${n}`, n < 39 ? subs(n + 1, n + 1) : {})]);
  expect(() => convert({ "root.yaml": llm("root", subs(0)), ...Object.fromEntries(levels) })).toThrow("limit of 1000");
});

it("refuses a large file that is copied past the limit", () => {
  const large = llm("large", { instruction: "x".repeat(2 ** 20) });
  expect(() => convert({ "root.yaml": llm("root", subs(...Array(9).fill("large"))), "large.yaml": large })).toThrow(
    "8 MiB",
  );
});
