import type { CallDeclaration, WorkflowDeclaration } from "../../runtime/app/declaration.js";
import { scopeOf } from "../../runtime/core/state.js";
import { compact } from "../../runtime/values/json.js";
import { parsePath } from "../../runtime/values/path.js";
import { listed, quote } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import type { Lowering, StateRead } from "./lowering.js";

/** It checks the agents of every kind that is written, even where two kinds conflict. */
export function referToAgents(lowering: Lowering, written: Written.Agent, at: Path): void {
  lowering.referEach("agent", written.sequence, [...at, "sequence"]);
  lowering.referEach("agent", written.parallel, [...at, "parallel"]);
  lowering.referEach("agent", written.loop?.agents, [...at, "loop", "agents"]);
  if (written.map) lowering.refer("agent", written.map.agent, [...at, "map", "agent"]);
  const { cases = {}, default: fallback } = written.switch ?? {};
  for (const [value, agent] of Object.entries(cases)) lowering.refer("agent", agent, [...at, "switch", "cases", value]);
  if (fallback !== undefined) lowering.refer("agent", fallback, [...at, "switch", "default"]);
}

export function lowerWorkflow(
  lowering: Lowering,
  written: Written.Agent,
  kind: WorkflowDeclaration["kind"],
  name: string,
  apis: Spec["apis"],
): WorkflowDeclaration {
  const { source } = lowering;
  const at = ["agents", name];
  const read = (text: string, use: StateRead["use"], where: Path, optional = false): string => {
    const path = parsePath(text);
    if (path) lowering.stateReads.push({ ...path, agent: name, use, optional, where });
    else
      source.report(
        "invalid-path",
        where,
        `${quote(text)} is no path: write a state key and its fields, such as order.id${adviceOn(text)}`,
      );
    return text;
  };
  switch (kind) {
    case "sequence":
    case "parallel":
      return { kind, agents: written[kind] ?? [] };
    case "loop": {
      const { agents, max_rounds: maxRounds, until } = written.loop as Written.Loop;
      if (maxRounds === undefined && !source.isDamaged([...at, kind]))
        source.report(
          "uncapped-loop",
          { keyOf: [...at, kind] },
          `the loop ${quote(name)} could run for ever; set max_rounds`,
        );
      if (until !== undefined) read(until, "until", [...at, kind, "until"], true);
      return compact<WorkflowDeclaration>({ kind, agents, maxRounds: maxRounds ?? 1, until });
    }
    case "call": {
      for (const [argument, path] of Object.entries(written.args ?? {}))
        read(path, { argument }, [...at, "args", argument]);
      const callee = lowerCallee(lowering, written.call ?? "", [...at, kind], apis);
      return compact<CallDeclaration>({
        kind,
        ...callee,
        args: unlessEmpty({ ...written.args }),
        saveAs: written.save_as,
      });
    }
    case "map": {
      const { over, as, agent, concurrency } = written.map as Written.Map;
      read(over, "over", [...at, kind, "over"]);
      if (scopeOf(as) !== "session")
        source.report("invalid-name", [...at, kind, "as"], "an item belongs to its own run, so its key takes no scope");
      return compact<WorkflowDeclaration>({ kind, over, as, agent, concurrency, saveAs: written.save_as });
    }
    case "switch": {
      const { by, cases, default: fallback } = written.switch as Written.Switch;
      read(by, "by", [...at, kind, "by"], fallback !== undefined);
      return compact<WorkflowDeclaration>({ kind, by, cases: { ...cases }, default: fallback });
    }
  }
}

function adviceOn(text: string): string {
  if (/^\$?\{.*\}$/.test(text)) return ", with no braces";
  return "; for a fixed value, give a state key a default, and for other logic use a function";
}

/** A function, or else an operation by its own name or as `api.operation`. */
function lowerCallee(
  lowering: Lowering,
  written: string,
  at: Path,
  apis: Spec["apis"],
): Pick<CallDeclaration, "tool" | "api"> {
  const { source } = lowering;
  if (lowering.declared("functions").has(written)) return { tool: written };
  const offered = [...apis].flatMap(([api, { operations }]) =>
    Object.entries(operations).map(([tool, { id = tool }]) => ({ api, tool, names: [tool, id] })),
  );
  const found = offered.filter(({ api, names }) =>
    names.some((name) => written === name || written === `${api}.${name}`),
  );
  const [first] = found;
  if (first && found.length === 1) return { tool: first.tool, api: first.api };
  if (first) {
    const choices = listed(
      found.map(({ api, tool }) => `${api}.${tool}`),
      "or",
    );
    source.report("name-collision", at, `several operations are named ${quote(written)}; write ${choices}`);
  } else if (lowering.declared("apis").size === 0) {
    lowering.refer("function to call", written, at);
  } else if (apis.size === lowering.declared("apis").size) {
    const names = (): string[] => [
      ...lowering.declared("functions"),
      ...offered.flatMap(({ api, tool }) => [tool, `${api}.${tool}`]),
    ];
    const hint = source.suggest(written, names, "an API offers only what its operations key lists");
    source.report("unknown-function", at, `no function or operation ${quote(written)}${hint}`);
  }
  return { tool: written };
}
