import { listed, quote } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import { isRequired } from "../ir-queries.js";
import type { Source } from "../source/source.js";
import { calleeOf } from "../typing/results.js";

/** Checks the names of each `call` step's arguments. Their types are checked with the paths. */
export function checkCalls(spec: Spec, source: Source): void {
  for (const [name, agent] of spec.agents) {
    if (agent.kind !== "call") continue;
    const callee = calleeOf(agent, spec);
    if (!callee || source.isDamaged(["functions", agent.tool])) continue;
    const at = ["agents", name];
    const names = callee.params.map((param) => param.name);
    const given = Object.keys(agent.args ?? {});
    const unknown = given.filter((argument) => !names.includes(argument));
    for (const argument of unknown) {
      const hint = source.suggest(
        argument,
        () => names,
        names.length > 0 ? `it takes ${listed(names.slice(0, 10), "and")}` : "it takes none",
      );
      source.report(
        "unknown-argument",
        { keyOf: [...at, "args", argument] },
        `${agent.tool} has no parameter ${quote(argument)}${hint}`,
      );
    }
    const missing = callee.params.filter((param) => isRequired(param, spec.types) && !given.includes(param.name));
    if (missing.length > 0 && unknown.length === 0 && !source.isDamaged(at)) {
      const wanted = listed(
        missing.map((param) => quote(param.name)),
        "and",
      );
      source.report("missing-argument", [...at, "call"], `${agent.tool} requires ${wanted}; give a path under args`);
    }
    if (agent.api === undefined && spec.functions.get(agent.tool)?.longRunning)
      source.report(
        "invalid-value",
        [...at, "call"],
        `${quote(agent.tool)} is long-running, and only a model can wait for its late result`,
      );
  }
}
