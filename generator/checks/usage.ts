import { scopeOf } from "../../runtime/core/state.js";
import { pathText } from "../../runtime/values/path.js";
import { quote } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import { allHostFunctions, callableBy, defaultOf, isLibrary, runnableFrom, saveKeyOf, toolsOf } from "../ir-queries.js";
import type { Lowering } from "../lower/lowering.js";
import { earlyReads } from "./early-reads.js";

/** Warns of what is declared and never used, or is used too early. The spec must have no errors. */
export function checkUsage(spec: Spec, { source, stateReads }: Lowering): void {
  // What a library declares is for others to use.
  if (isLibrary(spec)) return;
  const reachable = runnableFrom(spec.root, spec);
  const agents = [...spec.agents.values()];
  for (const name of source.keysAt(["agents"])) {
    if (!reachable.has(name))
      source.report(
        "unreachable-agent",
        { keyOf: ["agents", name] },
        `nothing leads from ${quote(spec.root)} to the agent ${quote(name)}`,
      );
  }

  const inCode = allHostFunctions(spec);
  const listed = new Set([
    ...agents.flatMap((agent) => callableBy(agent, spec)),
    ...[...spec.toolsets.values()].flatMap(({ tools }) => tools),
    ...inCode,
  ]);
  for (const name of source.keysAt(["functions"])) {
    if (!listed.has(name))
      source.report(
        "unused-function",
        { keyOf: ["functions", name] },
        `no agent, toolset or sandbox lists the function ${quote(name)}`,
      );
  }

  const direct = new Set(agents.flatMap((agent) => (agent.kind === "call" ? callableBy : toolsOf)(agent, spec)));
  for (const name of source.keysAt(["functions"])) {
    if (spec.functions.get(name)?.idempotent && inCode.has(name) && !direct.has(name))
      source.report(
        "no-effect",
        { keyOf: ["functions", name, "idempotent"] },
        `only code calls ${quote(name)}, and code that a crash interrupts is never run again`,
      );
  }

  const saved = new Set(agents.map(saveKeyOf));
  const needsSave = stateReads.filter(({ key, optional }) => {
    const declared = spec.state.get(key);
    const outlivesSession = scopeOf(key) === "user" || scopeOf(key) === "app";
    const mayBeUnset = declared?.optional && defaultOf(declared, spec.types) === undefined && !outlivesSession;
    return !optional && mayBeUnset && saved.has(key);
  });
  for (const { agent, key, fields, use, where } of earlyReads(spec, needsSave)) {
    source.report(
      "read-before-save",
      where,
      `${quote(agent)} reads ${quote(key)} before any agent can have saved it${use === "placeholder" ? `; write {${pathText({ key, fields })}?} to allow that` : ""}`,
    );
  }
}
