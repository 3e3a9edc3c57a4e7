import type { FunctionDeclaration, ToolsetDeclaration } from "../../runtime/app/declaration.js";
import { compact } from "../../runtime/values/json.js";
import { quote } from "../diagnostics/suggest.js";
import type { FunctionSpec } from "../ir.js";
import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import type { Lowering } from "./lowering.js";
import { DURATION, lowerQuantity } from "./quantities.js";
import { lowerFields, lowerShape } from "./types.js";

export function lowerFunction(lowering: Lowering, written: Written.FunctionSpec, name: string): FunctionSpec {
  const at = ["functions", name];
  lowering.useHandler(name, { role: "function", owner: name, at });
  return compact<FunctionSpec>({
    description: written.description?.trim() || undefined,
    params: lowerFields(lowering, written.params, [...at, "params"], "field"),
    returns:
      written.returns === undefined ? undefined : lowerShape(lowering, written.returns, [...at, "returns"], "value"),
    timeoutMs: lowerQuantity(lowering.source, written.timeout, [...at, "timeout"], DURATION),
    idempotent: written.idempotent || undefined,
    longRunning: written.long_running || undefined,
    scopes: unlessEmpty(written.scopes),
    approval: lowerApproval(lowering, written.approval, name, [...at, "approval"]),
  });
}

/** `words` lists what may be written here beside a handler, for the message. */
export function lowerApproval(
  lowering: Lowering,
  written: Written.Approval | undefined,
  owner: string,
  at: Path,
  words = "always",
): FunctionDeclaration["approval"] {
  if (written === undefined || written === "always") return written;
  if (typeof written === "object") {
    lowering.useHandler(written.when, { role: "predicate", owner, at: [...at, "when"] });
    return { when: written.when };
  }
  lowering.source.report(
    "invalid-value",
    at,
    `"approval" cannot be ${quote(written)}; write ${words}, or { when: a_handler }`,
  );
  return "always";
}

export function lowerToolset(lowering: Lowering, { tools, select }: Written.Toolset, name: string): ToolsetDeclaration {
  lowering.referEach("toolset member", tools, ["toolsets", name, "tools"]);
  if (select !== undefined)
    lowering.useHandler(select, { role: "selector", owner: name, at: ["toolsets", name, "select"] });
  return compact<ToolsetDeclaration>({ tools, select });
}
