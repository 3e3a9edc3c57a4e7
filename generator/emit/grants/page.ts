import type { SandboxDeclaration } from "../../../runtime/app/declaration.js";
import { AGENT_MS, completeLimits } from "../../../runtime/sandbox/grants/limits.js";
import { DURATION_UNITS, formatQuantity, SIZE_UNITS } from "../../../runtime/values/units.js";
import { headerFor } from "../../header.js";
import type { Spec } from "../../ir.js";
import { hostFunctionsOf, isLibrary, languageOf, runnableFrom } from "../../ir-queries.js";
import { markdownCode as code, markdownText } from "../escape.js";
import { renderTemplate } from "../template.js";
import { grantsOf, summaryOf } from "./agents.js";
import { type Grant, VERBS, type Verb, via } from "./grant.js";
import { toolGrants, toolNames } from "./tools.js";

/** For each agent, all that it can reach: its own grants, and those of every agent that it can start. */
export function emitGrantsPage(spec: Spec): string {
  const own = new Map([...spec.agents].map(([name, agent]) => [name, grantsOf(name, agent, spec)]));
  const agents = [...spec.agents].map(([name, agent]) => ({
    name: code(name),
    isRoot: name === spec.root,
    description: markdownText(agent.description ?? ""),
    summary: summaryOf(agent),
    grants: rowsOf(
      [...runnableFrom(name, spec)].flatMap((holder) =>
        holder === name ? (own.get(holder) ?? []) : via(holder, own.get(holder) ?? []),
      ),
    ),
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
    offered: isLibrary(spec) && rowsOf(toolNames(spec).flatMap((name) => toolGrants(name, spec))),
    sandboxes,
    code: [...spec.sandboxes.values()].every((sandbox) => languageOf(sandbox) === "python") ? "Python" : "Code",
    hasNative: [...spec.sandboxes.values()].some(({ engine }) => engine === "native"),
  });
}

/** One row for each grant, with every route to it. */
function rowsOf(grants: readonly Grant[]): Record<string, string>[] {
  const rows = new Map<string, { verb: Verb; what: string; routes: Set<string> }>();
  for (const { verb, through, origin, ...one } of grants) {
    const what = origin === undefined ? one.what : `${one.what} (imported from ${code(origin)})`;
    const row = rows.get(`${verb} ${what}`) ?? { verb, what, routes: new Set<string>() };
    row.routes.add(through.map(code).join(" → ") || "itself");
    rows.set(`${verb} ${what}`, row);
  }
  return [...rows.values()]
    .sort((left, right) => VERBS.indexOf(left.verb) - VERBS.indexOf(right.verb))
    .map(({ verb, what, routes }) => ({ verb, what, through: [...routes].join(", ") }));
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
