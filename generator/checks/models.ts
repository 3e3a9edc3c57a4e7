import { modelChain } from "../../runtime/app/named-models.js";
import { configProblem } from "../../runtime/models/abilities.js";
import { SEARCH_IN_CODE } from "../../runtime/sandbox/grants/function-problems.js";
import { webSearch } from "../../runtime/tools/built-in.js";
import { quote } from "../diagnostics/suggest.js";
import type { ModelAgentSpec, Spec } from "../ir.js";
import { withMembers } from "../ir-queries.js";
import { NAMESPACE } from "../lower/lowering.js";
import type { Source } from "../source/source.js";

/** Checks that no model falls back to itself, and that each can honour what its agents ask of it. */
export function checkModels(spec: Spec, source: Source): void {
  checkCycles(spec, source);
  for (const name of source.keysAt(["agents"])) {
    const agent = spec.agents.get(name);
    if (agent?.kind === "model") checkAgent(name, agent, spec, source);
  }
  for (const [name, { functions = [] }] of spec.sandboxes) {
    const index = indexOfSearch(functions, spec);
    if (index >= 0)
      source.report(
        "not-callable-from-code",
        ["sandboxes", name, "functions", index],
        `${quote(webSearch.name)} ${SEARCH_IN_CODE}`,
      );
  }
}

function checkCycles({ models }: Spec, source: Source): void {
  const finished = new Set<string>();
  const visit = (name: string, path: readonly string[]): void => {
    if (finished.has(name)) return;
    for (const [index, next] of (models.get(name)?.fallback ?? []).entries()) {
      if (!path.includes(next)) visit(next, [...path, next]);
      else {
        const cycle = [...path.slice(path.indexOf(next)), next].join(" -> ");
        source.report(
          "invalid-value",
          ["models", name, "fallback", index],
          `${quote(next)} falls back to itself: ${cycle}`,
        );
      }
    }
    finished.add(name);
  };
  for (const name of models.keys()) visit(name, [name]);
}

/** The settings of an agent's own model are checked at its first call, since `--model` may replace it. */
function checkAgent(
  name: string,
  { model, tools = [], settings = {} }: ModelAgentSpec,
  spec: Spec,
  source: Source,
): void {
  const search = indexOfSearch(tools, spec);
  for (const [reference, declared] of modelChain(model, (key) => spec.models.get(key))) {
    const subject = `${quote(name)} cannot ${reference === model ? "use" : "fall back to"} ${quote(reference)}`;
    const searching = configProblem(declared, { webSearch: search >= 0 });
    if (searching) source.report("invalid-value", ["agents", name, "tools", search], `${subject}: ${searching}`);
    const setting = reference !== model && configProblem(declared, settings);
    if (setting) source.report("invalid-value", { keyOf: ["agents", name, "settings"] }, `${subject}: ${setting}`);
  }
}

/** The entry that is or holds the built-in `web_search`. Whatever the spec itself declares by that name comes first. */
function indexOfSearch(listed: readonly string[], spec: Spec): number {
  const sections = Object.keys(NAMESPACE) as (keyof typeof NAMESPACE)[];
  if (sections.some((section) => spec[section].has(webSearch.name))) return -1;
  return listed.findIndex((entry) => withMembers([entry], spec).includes(webSearch.name));
}
