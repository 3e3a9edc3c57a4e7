import { isFromLocals } from "../../runtime/app/env-headers.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { BUILT_IN_TOOLS, TRANSFER_TOOL } from "../../runtime/tools/built-in.js";
import { fallbackNames } from "../../runtime/tools/mcp/names.js";
import { toolNameProblem } from "../../runtime/values/names.js";
import { validate } from "../../runtime/values/schema/validate.js";
import { quote } from "../diagnostics/suggest.js";
import type { Spec, TestSpec } from "../ir.js";
import { isRequired } from "../ir-queries.js";
import { JsonSchemas } from "../json-schemas.js";
import type { Lowering } from "../lower/lowering.js";
import type { Source } from "../source/source.js";
import type { Path } from "../source/tree.js";
import { referToStateKey } from "./state.js";

/** `typesAreSound` says whether values can be checked against the spec's types. */
export function checkTests(spec: Spec, lowering: Lowering, typesAreSound: boolean): void {
  const { source } = lowering;
  const schemas = typesAreSound && spec.tests.length > 0 ? new JsonSchemas(spec.types) : undefined;
  const required = [...spec.state.values()].filter((key) => isRequired(key, spec.types));
  const names = new Set<string>();

  const checkState = (values: JsonObject, at: Path): void => {
    for (const [key, value] of Object.entries(values)) {
      referToStateKey(key, { keyOf: [...at, key] }, spec, source, "declare it under state");
      const declared = spec.state.get(key);
      const checked = declared && schemas && validate(schemas.standalone(declared), value);
      if (checked && !checked.ok)
        source.report(
          "invalid-value",
          [...at, key],
          `this does not fit the state key ${quote(key)}: ${checked.problem}`,
        );
    }
  };

  for (const test of spec.tests) {
    if (names.has(test.name))
      source.report("name-collision", [...test.at, "name"], `two tests are named ${quote(test.name)}`);
    names.add(test.name);
    checkState(test.state, [...test.at, "state"]);
    const missing = required.filter(({ name }) => !Object.hasOwn(test.state, name)).map(({ name }) => name);
    if (missing.length > 0 && !source.isDamaged(test.at))
      source.report("missing-key", [...test.at, "name"], `this test needs state for ${missing.join(", ")}`);
    checkLocals(test, spec, source);
    checkScriptAgents(Object.keys(test.script ?? {}), [...test.at, "script"], spec, source);
    for (const { expect, at } of test.turns) checkState(expect.state ?? {}, [...at, "expect", "state"]);
    checkTurns(test, spec, lowering);
  }
}

/** A local that is left out is no mistake: `--locals` may give it, or the test may not call the API. */
function checkLocals({ locals = {}, at }: TestSpec, spec: Spec, source: Source): void {
  const headers = [...spec.apis.values()].flatMap((api) => Object.values(api.headers ?? {}));
  const sent = new Set(headers.filter(isFromLocals).map(({ fromLocals }) => fromLocals));
  for (const [key, value] of Object.entries(locals)) {
    if (sent.has(key) && typeof value !== "string")
      source.report(
        "wrong-kind",
        [...at, "locals", key],
        `${quote(key)} must be text, since an API sends it as a header`,
      );
  }
}

/** A script is checked only against the names and kinds of the agents, which a bundle knows without its specs. */
export interface WithAgents {
  readonly agents: ReadonlyMap<string, { readonly kind: string }>;
}

export function checkScriptAgents(names: readonly string[], at: Path, spec: WithAgents, source: Source): void {
  for (const name of names.filter((agent) => spec.agents.get(agent)?.kind !== "model")) {
    if (!spec.agents.has(name) && source.isDamaged(["agents", name])) continue;
    const hint = spec.agents.has(name)
      ? "; it calls no model, so it takes no replies"
      : source.suggest(name, () => spec.agents.keys());
    source.report("unknown-agent", { keyOf: [...at, name] }, `no model agent ${quote(name)}${hint}`);
  }
}

/**
 * Whether an MCP server or an API may offer a tool. A server with no allow-list may offer any, since only it knows.
 */
function mayOffer(server: string, tools: readonly string[] | undefined, name: string): boolean {
  if (toolNameProblem(name)) return false;
  return tools?.some((tool) => tool === name || fallbackNames(server, tool).includes(name)) ?? true;
}

/** A script may call a tool that does not exist, as a model can. An expectation that names one could never fail, or never pass. */
function checkTurns({ turns }: TestSpec, spec: Spec, lowering: Lowering): void {
  const referToTool = (name: string, at: Path): void => {
    const fromServer = [...spec.mcp].some(([server, { tools }]) => mayOffer(server, tools, name));
    const fromApi = [...spec.apis].some(([api, { operations }]) => mayOffer(api, Object.keys(operations), name));
    // The operations of an API whose document could not be read are unknown.
    if (name === TRANSFER_TOOL || fromServer || fromApi || spec.apis.size < lowering.declared("apis").size) return;
    const operations = [...spec.apis.values()].flatMap((api) => Object.keys(api.operations));
    const isOwn =
      BUILT_IN_TOOLS.has(name) || [spec.functions, spec.sandboxes, spec.agents].some((own) => own.has(name));
    const hint = isOwn ? "" : lowering.source.suggest(name, () => operations);
    if (hint) lowering.source.report("unknown-tool", at, `no tool ${quote(name)}${hint}`);
    else lowering.refer("toolset member", name, at);
  };
  for (const [index, { input, expect, at }] of turns.entries()) {
    if ("approve" in input && !turns[index - 1]?.expect.paused && !lowering.source.isDamaged(at.slice(0, -1))) {
      lowering.source.report(
        "misplaced-key",
        { keyOf: [...at, "approve"] },
        "approve must follow a turn that expects paused: true",
      );
    }
    for (const [position, { call }] of (expect.calls ?? []).entries())
      referToTool(call, [...at, "expect", "calls", position, "call"]);
    for (const [position, name] of (expect.notCalled ?? []).entries())
      referToTool(name, [...at, "expect", "not_called", position]);
  }
}
