import { pathText } from "../../runtime/values/path.js";
import { quote } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import { saveKeyOf } from "../ir-queries.js";
import type { Lowering } from "../lower/lowering.js";
import { isDeclared } from "../lower/state.js";
import type { Source, Where } from "../source/source.js";
import { fits } from "../typing/fits.js";
import { typeText } from "../typing/paths.js";
import { savedShapeOf } from "../typing/results.js";

export function checkState(spec: Spec, { source, stateReads }: Lowering): void {
  // A key that was dropped as invalid may have been the one that declares a state key.
  const declaresUnknown = (name: string): boolean =>
    source.isDamaged(["agents", name, "save_as"]) || source.isDamaged(["agents", name, "map"]);
  const keysAreKnown = !source.isDamaged(["agents"]) || !source.keysAt(["agents"]).some(declaresUnknown);
  for (const { key, fields, use, where } of keysAreKnown ? stateReads : []) {
    const orLiteral = use === "placeholder" ? `, or write {{${pathText({ key, fields })}}} for literal braces` : "";
    referToStateKey(key, where, spec, source, `declare it under state${orLiteral}`);
  }
  for (const name of spec.agents.keys()) checkSave(name, spec, source);
}

function checkSave(name: string, spec: Spec, source: Source): void {
  const agent = spec.agents.get(name);
  const key = spec.state.get(saveKeyOf(agent) ?? "");
  if (!key || !isDeclared(key) || source.isDamaged(key.at) || source.isDamaged(["agents", name, "output"])) return;
  const { type } = savedShapeOf(name, spec);
  if (fits(type, key.type, spec.types)) return;
  const message =
    agent?.kind === "model"
      ? `the ${agent.output ? "output" : "text"} of ${quote(name)} does not fit the type of the state key ${quote(key.name)}; give the agent that type as its output`
      : `${quote(name)} gives ${typeText(type, spec.types)}, which does not fit the state key ${quote(key.name)} of ${typeText(key.type, spec.types)}`;
  source.report("save-type-mismatch", ["agents", name, "save_as"], message);
}

export function referToStateKey(key: string, where: Where, spec: Spec, source: Source, advice: string): void {
  if (spec.state.has(key) || source.isDamaged(["state", key]) || source.isDamaged(["state", `${key}?`])) return;
  const scoped = ["user:", "app:", "temp:"].map((scope) => scope + key).find((other) => spec.state.has(other));
  const hint = scoped ? `; did you mean ${quote(scoped)}?` : source.suggest(key, () => spec.state.keys(), advice);
  source.report("unknown-state-key", where, `no state key ${quote(key)}${hint}`);
}
