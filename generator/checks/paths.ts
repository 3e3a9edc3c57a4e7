import type { SwitchDeclaration } from "../../runtime/app/declaration.js";
import { pathText } from "../../runtime/values/path.js";
import { listed, quote } from "../diagnostics/suggest.js";
import type { Spec, Type } from "../ir.js";
import { alternativesOf, isRequired, reachableFrom, saveKeyOf } from "../ir-queries.js";
import type { StateRead } from "../lower/lowering.js";
import { isDeclared } from "../lower/state.js";
import type { Source } from "../source/source.js";
import { ANY } from "../typing/described.js";
import { fits } from "../typing/fits.js";
import { ItemTypes } from "../typing/items.js";
import { narrowingOf } from "../typing/narrowing.js";
import { follow, isDescribed, possibleTypes, type Reached, typeText } from "../typing/paths.js";
import { calleeOf } from "../typing/results.js";
import { checkItems } from "./items.js";

/** Follows each path from the state to its use. `reads` holds those of the imported specs too. */
export function checkPaths(spec: Spec, source: Source, reads: readonly StateRead[]): void {
  const items = new ItemTypes(spec);
  checkItems(spec, source, items, reads);
  for (const read of reads) {
    for (const start of items.typesAt(read.agent, read.key)) {
      const reached = follow(start, read.fields, spec.types, narrowingOf(read.agent, read.key, spec));
      if ("type" in reached) {
        checkUse(read, reached, spec, source);
        continue;
      }
      const holder = typeText(reached.holder, spec.types);
      const hint = source.suggest(reached.field, () => reached.fields);
      source.report(
        "unknown-field",
        read.where,
        `${pathText(read)} leads nowhere: ${holder} has no field ${quote(reached.field)}${hint}`,
      );
    }
  }
  for (const [name, agent] of spec.agents) {
    const key = agent.kind === "map" ? spec.state.get(agent.as) : undefined;
    if (!key || !isDeclared(key) || fits(items.of(name), key.type, spec.types)) continue;
    const message = `an item is ${typeText(items.of(name), spec.types)}, which does not fit the state key ${quote(key.name)} of ${typeText(key.type, spec.types)}`;
    source.report("path-type-mismatch", ["agents", name, "map", "as"], message);
  }
}

function checkUse(read: StateRead, { type, mayLack }: Reached, spec: Spec, source: Source): void {
  const { use, where } = read;
  const agent = spec.agents.get(read.agent);
  const is = `${pathText(read)} is ${typeText(type, spec.types)}`;
  const lacks = `${pathText(read)} may have no value, since a value may lack ${quote(mayLack ?? "")}`;
  const need = (wanted: Type, problem: string): void => {
    if (!fits(type, wanted, spec.types)) source.report("path-type-mismatch", where, `${is}, ${problem}`);
  };
  if (use === "placeholder") {
    if (mayLack && !read.optional)
      source.report("optional-placeholder", where, `${lacks}; write {${pathText(read)}?} to allow that`);
  } else if (use === "until") {
    need({ kind: "union", members: [{ kind: "boolean" }, { kind: "null" }] }, "but until takes a boolean");
    const savers = [...spec.agents].flatMap(([name, other]) => (saveKeyOf(other) === read.key ? [name] : []));
    const within = reachableFrom(read.agent, spec, ({ kind }) => kind !== "item");
    if (savers.length > 0 && !savers.some((name) => within.has(name)))
      source.report(
        "no-effect",
        where,
        `${listed(savers.map(quote), "or")} saves ${quote(read.key)}, and nothing in this loop does`,
      );
  } else if (use === "over") {
    need({ kind: "list", item: ANY }, "but over takes a list");
    if (mayLack) source.report("path-type-mismatch", where, `${lacks}; give that field a default`);
  } else if (use === "by") {
    if (agent?.kind === "switch") checkCases(agent, read, { type, mayLack }, spec, source);
  } else if (agent?.kind === "call") {
    const param = calleeOf(agent, spec)?.params.find(({ name }) => name === use.argument);
    if (!param) return;
    need(
      param.type,
      `but the parameter ${quote(param.name)} of ${agent.tool} takes ${typeText(param.type, spec.types)}`,
    );
    if (mayLack && isRequired(param, spec.types))
      source.report("path-type-mismatch", where, `${lacks}, but ${agent.tool} requires ${quote(param.name)}`);
  }
}

function checkCases(
  agent: SwitchDeclaration,
  read: StateRead,
  { type, mayLack }: Reached,
  spec: Spec,
  source: Source,
): void {
  const at = ["agents", read.agent, "switch"];
  const is = `${pathText(read)} is ${typeText(type, spec.types)}`;
  const isExact = !alternativesOf(type, spec.types).some(isDescribed);
  const possible = possibleTypes(type, spec.types).filter(({ kind }) => isExact || kind !== "null");
  if (possible.some(({ kind }) => kind === "list" || kind === "map" || kind === "object")) {
    source.report("path-type-mismatch", read.where, `${is}, but by takes a text, a number, a boolean or an enum`);
    return;
  }
  const values = possible.flatMap(valuesOf);
  const open = possible.filter((one) => valuesOf(one).length === 0);
  for (const value of Object.keys(agent.cases)) {
    if (values.includes(value) || open.some(({ kind }) => mayBeWritten(kind, value))) continue;
    const message = `${is}, so it is never ${quote(value)}${source.suggest(value, () => values)}`;
    source.report("impossible-case", { keyOf: [...at, "cases", value] }, message);
  }
  if (agent.default !== undefined || source.isDamaged(at)) return;
  const missing = [...new Set(values)].filter((value) => !Object.hasOwn(agent.cases, value));
  const others = open.length > 0 ? "its other values" : mayLack && `a value that lacks ${quote(mayLack)}`;
  const what = missing.length > 0 ? listed(missing.slice(0, 10).map(quote), "or") : others;
  if (what)
    source.report(
      "missing-case",
      { keyOf: [...at, "cases"] },
      `${is}, and there is no case for ${what}; add ${others ? "" : "one, or "}a default`,
    );
}

/** All the values of a type that has few, as a case writes them. */
function valuesOf(type: Type): string[] {
  if (type.kind === "enum") return type.values.map(String);
  return type.kind === "boolean" ? ["true", "false"] : type.kind === "null" ? ["null"] : [];
}

function mayBeWritten(kind: Type["kind"], value: string): boolean {
  if (kind !== "integer" && kind !== "number") return true;
  return String(Number(value)) === value && (kind === "number" || Number.isInteger(Number(value)));
}
