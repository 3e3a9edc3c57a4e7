import { resolve } from "node:path";
import type { SandboxDeclaration } from "../../runtime/app/declaration.js";
import { protectedPaths } from "../../runtime/app/protected-paths.js";
import { type FunctionFacts, STEERING_TOOLS } from "../../runtime/sandbox/grants/function-problems.js";
import { type GrantFacts, grantProblems } from "../../runtime/sandbox/grants/grant-problems.js";
import { mayNeedApproval } from "../../runtime/tools/api/operation.js";
import { quote } from "../diagnostics/suggest.js";
import type { AgentSpec, Spec } from "../ir.js";
import { callableBy, reachableFrom, withMembers } from "../ir-queries.js";
import type { Lowering } from "../lower/lowering.js";
import { mapValues } from "../records.js";

export function checkSandboxes(spec: Spec, { source, project }: Lowering): void {
  const guarded = protectedPaths(project.dir, project.folders, (path) => path, {
    cache: project.cache,
    sandboxes: [...spec.sandboxes.values()],
  });
  for (const [name, sandbox] of spec.sandboxes) {
    const facts = factsOf(sandbox, spec, project.dir);
    // Without its engine, there is no telling which names a sandbox's language allows.
    const knowsEngine = !source.isDamaged(["sandboxes", name, "engine"]);
    for (const { code, at, inKey, message } of grantProblems(facts, guarded)) {
      if (code === "invalid-python-name" && !knowsEngine) continue;
      const path = ["sandboxes", name, ...at];
      if (inKey || !source.isDamaged(path)) source.report(code, inKey ? { keyOf: path } : path, message);
    }
    for (const [index, entry] of (sandbox.functions ?? []).entries()) {
      for (const host of withMembers([entry], spec).filter((member) => spec.functions.get(member)?.longRunning)) {
        const message = `${quote(host)} is long-running, but code only ever gets its first result`;
        source.report("no-effect", ["sandboxes", name, "functions", index], message);
      }
    }
  }
}

function factsOf(
  { engine, mounts = {}, artifacts, env = {}, clock, functions = [], limits }: SandboxDeclaration,
  spec: Spec,
  dir: string,
): GrantFacts {
  return {
    engine,
    artifacts,
    clock,
    mounts: mapValues(Object.entries(mounts), (mount) => ({ ...mount, from: resolve(dir, mount.from) })),
    env: mapValues(Object.entries(env), (value) => {
      const literal = typeof value === "string" ? value : (value.default ?? "");
      // Lowering reports a NUL, for MCP servers' variables too.
      return literal.replaceAll("\0", "");
    }),
    functions: functions.map((name): FunctionFacts => {
      const members = spec.toolsets.get(name)?.tools.map((member) => functionFacts(member, spec));
      return members ? { name, identity: name, kind: "toolset", members } : functionFacts(name, spec);
    }),
    limits,
  };
}

function functionFacts(name: string, spec: Spec): FunctionFacts {
  if (spec.sandboxes.has(name)) return { name, identity: name, kind: "sandbox" };
  if (STEERING_TOOLS.has(name)) return { name, identity: name, kind: "steering" };
  // The agents that a custom agent starts are left out, since no call can wait beneath one.
  const reached = [...reachableFrom(name, spec)].flatMap((agent) => waitingCallsOf(spec.agents.get(agent), spec));
  const [waitsFor] = [...waitingTools(name, spec), ...reached];
  return { name, identity: name, kind: spec.mcp.has(name) || spec.apis.has(name) ? "namespace" : "function", waitsFor };
}

function waitingCallsOf(agent: AgentSpec | undefined, spec: Spec): string[] {
  const only = agent?.kind === "call" ? agent.tool : undefined;
  return callableBy(agent, spec).flatMap((name) => waitingTools(name, spec, only));
}

/** What may need approval of a function, a server or an API. With `only`, an API counts for that one operation. */
function waitingTools(name: string, spec: Spec, only?: string): string[] {
  const api = spec.apis.get(name);
  if (!api) return (spec.functions.get(name) ?? spec.mcp.get(name))?.approval ? [name] : [];
  return Object.entries(api.operations)
    .filter(([tool, operation]) => (only ?? tool) === tool && mayNeedApproval(api.approval, operation))
    .map(([tool]) => `${name}.${tool}`);
}
