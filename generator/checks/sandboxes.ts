import { resolve } from "node:path";
import type { SandboxDeclaration } from "../../runtime/app/declaration.js";
import { protectedPaths } from "../../runtime/app/protected-paths.js";
import { type GrantFacts, grantProblems } from "../../runtime/sandbox/grant-problems.js";
import { quote } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import type { Lowering } from "../lower/lowering.js";
import { mapValues } from "../records.js";

export function checkSandboxes(spec: Spec, { source, project }: Lowering): void {
  const guarded = protectedPaths(project.dir, project.folders, (path) => path, {
    cache: project.cache,
    sandboxes: [...spec.sandboxes.values()],
  });
  for (const [name, sandbox] of spec.sandboxes) {
    const { functions = [] } = sandbox;
    const facts = factsOf(sandbox, spec, project.dir);
    for (const { code, at, inKey, message } of grantProblems(facts, guarded)) {
      // A parameter is written with its function, and not in the sandbox.
      const [, index, part, position] = at;
      const host = part === "parameters" ? spec.functions.get(functions[Number(index)] ?? "") : undefined;
      const path = host?.params[Number(position)]?.at ?? ["sandboxes", name, ...at];
      if (inKey || !source.isDamaged(path)) source.report(code, inKey ? { keyOf: path } : path, message);
    }
    for (const [index, host] of functions.entries()) {
      if (!spec.functions.get(host)?.longRunning) continue;
      const message = `${quote(host)} is long-running, but Python only ever gets its first result`;
      source.report("no-effect", ["sandboxes", name, "functions", index], message);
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
    functions: functions.map((name) => {
      const { params = [], approval } = spec.functions.get(name) ?? {};
      return { name, parameters: params.map((param) => param.name), needsApproval: !!approval, isSandbox: false };
    }),
    limits,
  };
}
