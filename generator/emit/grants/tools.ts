import { isRelease, type LockedPackage } from "../../../packaging/locked-wheel.js";
import type { McpDeclaration, SandboxDeclaration } from "../../../runtime/app/declaration.js";
import { DEFAULT_ENGINE, type EngineName } from "../../../runtime/sandbox/engines/capabilities.js";
import { ARTIFACTS } from "../../../runtime/sandbox/grants/mount-paths.js";
import type { Spec } from "../../ir.js";
import { type EdgeKind, withMembers } from "../../ir-queries.js";
import { markdownCode as code } from "../escape.js";
import { apiGrants } from "./apis.js";
import { conditionsOf, type Grant, grant, originOf, shown, type Verb, via, withOrigin } from "./grant.js";

const EDGE_VERBS: Readonly<Record<EdgeKind, Verb>> = {
  step: "start",
  case: "start",
  item: "start",
  tool: "consult",
  transfer: "transfer to",
};

const ENGINES: Readonly<Record<EngineName, string>> = {
  pyodide: "Python",
  native: "**native** Python, with subprocesses,",
  quickjs: "JavaScript, on QuickJS,",
};

const BUILT_IN_GRANTS: ReadonlyMap<string, readonly [verb: Verb, what: string]> = new Map([
  ["exit_loop", ["end", "the innermost loop"]],
  ["load_artifacts", ["read", "this session's artifacts, and the user's"]],
  ["search_memory", ["read", "the text of this user's earlier turns, in every session"]],
  ["web_search", ["read", "**the web**, by the search of the model's provider"]],
]);

const TOOL_SECTIONS = ["functions", "toolsets", "mcp", "apis", "sandboxes"] as const;

/** The names of all that the spec offers as tools. */
export function toolNames(spec: Spec): string[] {
  return TOOL_SECTIONS.flatMap((section) => [...spec[section].keys()]);
}

/** `isInCode` says that a sandbox's code makes the calls. */
export function toolGrants(name: string, spec: Spec, isInCode = false): Grant[] {
  const grants = ownGrants(name, spec, isInCode);
  const section = TOOL_SECTIONS.find((other) => spec[other].has(name));
  return section ? withOrigin(spec, section, name, grants) : grants;
}

export function agentGrant(kind: EdgeKind, name: string): Grant {
  return grant(EDGE_VERBS[kind], `the agent ${code(name)}`);
}

function ownGrants(name: string, spec: Spec, isInCode: boolean): Grant[] {
  const declared = spec.functions.get(name);
  if (declared) {
    const again = declared.idempotent && !isInCode ? ", and again if a crash interrupts it" : "";
    return [grant("call", `the function ${code(name)}${conditionsOf(declared)}${again}`)];
  }
  const toolset = spec.toolsets.get(name);
  if (toolset) {
    const selector = toolset.select === undefined ? [] : [grant("run", `the selector ${code(toolset.select)}`)];
    return via(name, [...selector, ...toolset.tools.flatMap((tool) => toolGrants(tool, spec, isInCode))]);
  }
  const sandbox = spec.sandboxes.get(name);
  if (sandbox) {
    const what = ENGINES[sandbox.engine ?? DEFAULT_ENGINE];
    return [grant("run", `${what} in ${code(name)}`), ...via(name, sandboxGrants(sandbox, spec))];
  }
  const server = spec.mcp.get(name);
  if (server) return serverGrants(name, server);
  const api = spec.apis.get(name);
  if (api) return apiGrants(name, api);
  const builtIn = spec.agents.has(name) ? undefined : BUILT_IN_GRANTS.get(name);
  return builtIn ? via(name, [grant(...builtIn)]) : [];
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
    ...functions.flatMap((name) => toolGrants(name, spec, true)),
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
