import { isRelease, type LockedPackage } from "../../packaging/locked-wheel.js";
import { parseInstruction } from "../../runtime/agents/instruction.js";
import type {
  EnvValue,
  FunctionDeclaration,
  McpDeclaration,
  SandboxDeclaration,
} from "../../runtime/app/declaration.js";
import { DEFAULT_ENGINE, type EngineName } from "../../runtime/sandbox/engines/capabilities.js";
import { AGENT_MS, completeLimits } from "../../runtime/sandbox/limits.js";
import { ARTIFACTS } from "../../runtime/sandbox/mount-paths.js";
import { DURATION_UNITS, formatQuantity, SIZE_UNITS } from "../../runtime/values/units.js";
import { headerFor } from "../header.js";
import type { AgentSpec, ModelAgentSpec, Spec } from "../ir.js";
import {
  type EdgeKind,
  edgesOf,
  hostFunctionsOf,
  languageOf,
  runnableFrom,
  toolsOf,
  withMembers,
} from "../ir-queries.js";
import { markdownCode as code, markdownText } from "./escape.js";
import { renderTemplate } from "./template.js";

/** In the order of a table's rows: what acts on the world comes first. */
const VERBS = [
  "**write**",
  "run",
  "call",
  "read",
  "import",
  "pass on",
  "send to",
  "see",
  "save to",
  "start",
  "consult",
  "transfer to",
  "end",
] as const;

type Verb = (typeof VERBS)[number];

/** One thing that an agent may do, in Markdown. */
interface Grant {
  readonly verb: Verb;
  readonly what: string;
  /** The agents, toolsets and sandboxes that lead to it. */
  readonly through: readonly string[];
}

const EDGE_VERBS: Readonly<Record<EdgeKind, Verb>> = { step: "start", tool: "consult", transfer: "transfer to" };

const ENGINES: Readonly<Record<EngineName, string>> = {
  pyodide: "Python",
  native: "**native** Python, with subprocesses,",
  quickjs: "JavaScript, on QuickJS,",
};

const BUILT_IN_GRANTS: ReadonlyMap<string, readonly [verb: Verb, what: string]> = new Map([
  ["exit_loop", ["end", "the innermost loop"]],
  ["load_artifacts", ["read", "this session's artifacts, and the user's"]],
  ["search_memory", ["read", "the text of this user's earlier turns, in every session"]],
]);

/** For each agent, all that it can reach: its own grants, and those of every agent that it can start. */
export function emitGrantsPage(spec: Spec): string {
  const own = new Map([...spec.agents].map(([name, agent]) => [name, grantsOf(name, agent, spec)]));
  const agents = [...spec.agents].map(([name, agent]) => ({
    name: code(name),
    isRoot: name === spec.root,
    description: markdownText(agent.description ?? ""),
    summary: summaryOf(agent),
    grants: rowsOf(name, own, spec),
  }));
  const sandboxes = [...spec.sandboxes].map(([name, sandbox]) => ({
    name: code(name),
    mode: sandbox.mode,
    ...limitsOf(sandbox, spec),
  }));
  return renderTemplate("grants.md", {
    header: headerFor(spec.file),
    name: markdownText(spec.name),
    agents,
    sandboxes,
    code: [...spec.sandboxes.values()].every((sandbox) => languageOf(sandbox) === "python") ? "Python" : "Code",
    hasNative: [...spec.sandboxes.values()].some(({ engine }) => engine === "native"),
  });
}

/** One row for each grant, with every route to it. */
function rowsOf(name: string, own: ReadonlyMap<string, readonly Grant[]>, spec: Spec): Record<string, string>[] {
  const rows = new Map<string, { verb: Verb; what: string; routes: Set<string> }>();
  for (const holder of runnableFrom(name, spec)) {
    for (const { verb, what, through } of own.get(holder) ?? []) {
      const row = rows.get(`${verb} ${what}`) ?? { verb, what, routes: new Set<string>() };
      row.routes.add([...(holder === name ? [] : [holder]), ...through].map(code).join(" → ") || "itself");
      rows.set(`${verb} ${what}`, row);
    }
  }
  return [...rows.values()]
    .sort((left, right) => VERBS.indexOf(left.verb) - VERBS.indexOf(right.verb))
    .map(({ verb, what, routes }) => ({ verb, what, through: [...routes].join(", ") }));
}

function summaryOf(agent: AgentSpec): string {
  switch (agent.kind) {
    case "model":
      return `Calls a model, which sees ${agent.history === "none" ? "only the user's message and its own calls" : "the conversation"}.`;
    case "sequence":
      return "Runs agents in order.";
    case "parallel":
      return "Runs agents at once.";
    case "loop":
      return `Repeats agents, for at most ${agent.maxRounds} ${agent.maxRounds === 1 ? "round" : "rounds"}.`;
    case "custom":
      return "Runs a handler, which may start any agent of this spec.";
  }
}

function grantsOf(name: string, agent: AgentSpec, spec: Spec): Grant[] {
  // An agent that only code can call is among its sandbox's grants.
  const tools = new Set(toolsOf(agent, spec));
  const starts = edgesOf(name, spec)
    .filter(({ kind, to }) => kind !== "tool" || tools.has(to))
    .map(({ kind, to }) => agentGrant(kind, to));
  const hooks = [...new Set(Object.values(agent.hooks ?? {}).flat())].map((hook) =>
    grant("run", `the hook ${code(hook)}`),
  );
  if (agent.kind === "custom")
    return [grant("run", `the handler ${code(name)}`), grant("start", "**any agent** of this spec"), ...hooks];
  return [...(agent.kind === "model" ? modelGrants(agent, spec) : []), ...starts, ...hooks];
}

function agentGrant(kind: EdgeKind, name: string): Grant {
  return grant(EDGE_VERBS[kind], `the agent ${code(name)}`);
}

function modelGrants(agent: ModelAgentSpec, spec: Spec): Grant[] {
  const declared = spec.models.get(agent.model);
  const address = declared?.baseUrl === undefined ? "" : ` at ${code(declared.baseUrl)}`;
  const key = declared?.apiKeyEnv === undefined ? "" : `, with the key in ${code(declared.apiKeyEnv)}`;
  const inserted = parseInstruction(agent.instruction).flatMap((piece) =>
    typeof piece === "string" ? [] : [`the ${piece.source === "state" ? "state key" : "artifact"} ${code(piece.name)}`],
  );
  return [
    grant(
      "send to",
      `the model ${code(declared ? `${declared.provider}/${declared.name}` : agent.model)}${address}${key}`,
    ),
    ...[...new Set(inserted)].map((what) => grant("see", what)),
    ...(agent.saveAs === undefined ? [] : [grant("save to", `the state key ${code(agent.saveAs)}`)]),
    ...(agent.tools ?? []).flatMap((tool) => toolGrants(tool, spec)),
  ];
}

function toolGrants(name: string, spec: Spec): Grant[] {
  const via = (grants: readonly Grant[]): Grant[] =>
    grants.map((inner) => ({ ...inner, through: [name, ...inner.through] }));
  const declared = spec.functions.get(name);
  if (declared) return [grant("call", `the function ${code(name)}${conditionsOf(declared)}`)];
  const toolset = spec.toolsets.get(name);
  if (toolset) {
    const selector = toolset.select === undefined ? [] : [grant("run", `the selector ${code(toolset.select)}`)];
    return via([...selector, ...toolset.tools.flatMap((tool) => toolGrants(tool, spec))]);
  }
  const sandbox = spec.sandboxes.get(name);
  if (sandbox) {
    const what = ENGINES[sandbox.engine ?? DEFAULT_ENGINE];
    return [grant("run", `${what} in ${code(name)}`), ...via(sandboxGrants(sandbox, spec))];
  }
  const server = spec.mcp.get(name);
  if (server) return serverGrants(name, server);
  const builtIn = BUILT_IN_GRANTS.get(name);
  return builtIn ? via([grant(...builtIn)]) : [];
}

function sandboxGrants(
  { mounts = {}, artifacts, env = {}, clock, functions = [], packages = [] }: SandboxDeclaration,
  spec: Spec,
): Grant[] {
  return [
    ...Object.entries(mounts).map(([path, { from, access, shared }]) => {
      if (access !== "read-write") return grant("read", `${code(path)}, read-only, from ${code(from)}`);
      return grant(
        "**write**",
        `${code(path)}, read-write, from ${code(from)}, ${shared ? "**shared by every session**" : "in a subfolder for each session"}`,
      );
    }),
    ...(artifacts
      ? [
          grant(
            artifacts === "read-write" ? "**write**" : "read",
            `this session's artifacts, as ${code(ARTIFACTS)}, ${artifacts}`,
          ),
        ]
      : []),
    ...Object.entries(env).map(([name, value]) => grant("see", `the variable ${code(name)}${originOf(value)}`)),
    ...(clock ? [grant("see", "the clock")] : []),
    ...functions.flatMap((name) => toolGrants(name, spec)),
    ...withMembers(functions, spec).flatMap((name) => (spec.agents.has(name) ? [agentGrant("tool", name)] : [])),
    ...packages.map(packageGrant),
  ];
}

function packageGrant(locked: LockedPackage): Grant {
  const { name, version, path } = locked;
  const origin = path === undefined ? "" : `, from ${code(path)}`;
  const machines = isRelease(locked) && locked.marker ? `, where ${code(locked.marker)}` : "";
  return grant("import", `the package ${code(`${name} ${version}`)}${origin}${machines}`);
}

function serverGrants(name: string, server: McpDeclaration): Grant[] {
  const shown = (value: EnvValue): string => (typeof value === "string" ? value : `$${value.fromEnv}`);
  const place =
    "command" in server
      ? `started as ${code([server.command, ...(server.args ?? [])].map(shown).join(" "))}`
      : `at ${code(shown(server.url))}`;
  const [what, values = {}] = "command" in server ? ["variable", server.env] : ["header", server.headers];
  return [
    grant(
      "call",
      `${server.tools?.map(code).join(", ") ?? "**every tool**"} of the MCP server ${code(name)}, ${place}${conditionsOf(server)}`,
    ),
    ...Object.entries(values).map(([key, value]) => ({
      ...grant("pass on", `the ${what} ${code(key)}${originOf(value)}`),
      through: [name],
    })),
  ];
}

function originOf(value: EnvValue): string {
  return typeof value === "string" ? ", set in the spec" : `, from the host's ${code(value.fromEnv)}`;
}

function conditionsOf({ approval, scopes }: Pick<FunctionDeclaration, "approval" | "scopes">): string {
  const conditions: string[] = [];
  if (approval)
    conditions.push(approval === "always" ? "after approval" : `after approval when ${code(approval.when)}`);
  if (scopes?.length)
    conditions.push(`with the ${scopes.length > 1 ? "scopes" : "scope"} ${scopes.map(code).join(" and ")}`);
  return conditions.map((condition) => `, ${condition}`).join("");
}

function limitsOf(sandbox: SandboxDeclaration, spec: Spec): Record<string, string> {
  const functions = hostFunctionsOf(sandbox, spec).map((name) => ({
    timeoutMs: spec.agents.has(name) ? AGENT_MS : spec.functions.get(name)?.timeoutMs,
  }));
  const limits = completeLimits(sandbox.limits, functions);
  return {
    timeout: formatQuantity(limits.timeoutMs, DURATION_UNITS),
    functionTimeout: formatQuantity(limits.functionTimeoutMs, DURATION_UNITS),
    deadline: formatQuantity(limits.deadlineMs, DURATION_UNITS),
    memory: formatQuantity(limits.memoryBytes, SIZE_UNITS),
    output: formatQuantity(limits.outputBytes, SIZE_UNITS),
    disk: formatQuantity(limits.diskBytes, SIZE_UNITS),
    sessions: sandbox.mode === "repl" ? String(limits.sessions) : "none",
  };
}

function grant(verb: Verb, what: string): Grant {
  return { verb, what, through: [] };
}
