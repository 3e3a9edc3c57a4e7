import { messageOf } from "../../runtime/core/error.js";
import type { Json } from "../../runtime/core/json.js";
import { compact } from "../../runtime/values/json.js";
import { quote } from "../diagnostics/suggest.js";
import { type Field, PRIMITIVES, type Shape, type Type } from "../ir.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import type { Lowering } from "./lowering.js";
import { parseType, TypeSyntaxError } from "./type-syntax.js";

/** Stands for a type that was reported as wrong. It admits anything, so it causes no second error. */
export const BROKEN: Type = { kind: "json" };

const FROM_OTHER_LANGUAGES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    str: "string",
    text: "string",
    int: "integer",
    float: "number",
    double: "number",
    bool: "boolean",
    any: "json",
    object: "json",
    dict: "map<json>",
    array: "list<json>",
    None: "null",
  }),
);

/**
 * What a shape is the type of. A default is allowed only where a value can be left out, and `client` only on a state
 * key.
 */
type ShapeRole = "named" | "field" | "state" | "value";

export function lowerShape(lowering: Lowering, written: Written.Type, at: Path, role: ShapeRole): Shape {
  if (typeof written === "string") return { type: lowerTypeString(lowering, written, at), at };
  const { source } = lowering;
  if (written.client !== undefined && role !== "state")
    source.report("misplaced-key", { keyOf: [...at, "client"] }, "only a state key takes client");
  if (written.default !== undefined && role === "value") {
    source.report(
      "misplaced-key",
      { keyOf: [...at, "default"] },
      "only a field, a parameter, a state key or a named type takes a default",
    );
  }
  return compact<Shape>({
    type: lowerTypeMap(lowering, written, at),
    at,
    description: written.description?.trim() || undefined,
    default: written.default as Json | undefined,
    minimum: written.minimum,
    maximum: written.maximum,
    minLength: written.min_length,
    maxLength: written.max_length,
    pattern: lowerPattern(source, written.pattern, [...at, "pattern"]),
  });
}

export function lowerFields(
  lowering: Lowering,
  written: Written.Fields | undefined,
  at: Path,
  role: "field" | "state",
): Field[] {
  const fields = new Map<string, Field>();
  for (const [key, type] of Object.entries(written ?? {})) {
    const name = key.replace(/\?$/, "");
    const field = { ...lowerShape(lowering, type, [...at, key], role), name, optional: name !== key };
    if (name === "") lowering.source.report("invalid-name", { keyOf: field.at }, "a field needs a name");
    else if (fields.has(name))
      lowering.source.report(
        "name-collision",
        { keyOf: field.at },
        `${quote(name)} is declared both with and without ?`,
      );
    else fields.set(name, field);
  }
  return [...fields.values()];
}

export function lowerPattern(source: Source, pattern: string | undefined, at: Path): string | undefined {
  try {
    new RegExp(pattern ?? "", "u");
    return pattern;
  } catch (error) {
    source.report(
      "invalid-pattern",
      at,
      `this is not a regular expression: ${messageOf(error).split(": ").at(-1)?.toLowerCase()}`,
    );
    return undefined;
  }
}

function lowerTypeMap(lowering: Lowering, written: Exclude<Written.Type, string>, at: Path): Type {
  const { source } = lowering;
  const form = source.oneOf(at, written, ["type", "enum", "fields"], "a type");
  if (form === undefined) return BROKEN;
  if (form === "type") return lowerTypeString(lowering, written.type ?? "", [...at, "type"]);
  if (form === "fields") {
    const fields = lowerFields(lowering, written.fields, [...at, "fields"], "field");
    return { kind: "object", fields };
  }
  const values = written.enum ?? [];
  for (const [index, value] of values.entries()) {
    const typed = source.typedAt([...at, "enum", index]);
    if (typed !== String(value))
      source.report(
        "invalid-value",
        [...at, "enum", index],
        `YAML reads ${typed} as ${value}; write that, or quote it to keep it as text`,
      );
  }
  return { kind: "enum", values };
}

function lowerTypeString(lowering: Lowering, text: string, at: Path): Type {
  try {
    const type = parseType(text);
    const unknown = namesIn(type).filter((name) => !lowering.declared("types").has(name));
    for (const name of lowering.isLost("types") ? [] : new Set(unknown)) {
      const usual = FROM_OTHER_LANGUAGES.get(name);
      const hint = usual
        ? `; did you mean ${quote(usual)}?`
        : lowering.source.suggest(name, () => [...lowering.declared("types"), ...PRIMITIVES, "list", "map"]);
      lowering.source.report("unknown-type", { within: at, text: name }, `no type ${quote(name)}${hint}`);
    }
    return unknown.length > 0 ? BROKEN : type;
  } catch (error) {
    if (!(error instanceof TypeSyntaxError)) throw error;
    lowering.source.report("type-syntax", at, error.message);
    return BROKEN;
  }
}

function namesIn(type: Type): string[] {
  if (type.kind === "named") return [type.name];
  if (type.kind === "list") return namesIn(type.item);
  if (type.kind === "map") return namesIn(type.value);
  return type.kind === "union" ? type.members.flatMap(namesIn) : [];
}

/** A named type whose declaration was dropped still exists, so that its uses are not reported too. */
export function lowerNamedTypes(lowering: Lowering, written: Written.Spec["types"] = {}): Map<string, Shape> {
  const lower = (name: string): Shape => {
    const type = written[name];
    return type === undefined || !Object.hasOwn(written, name)
      ? { type: BROKEN, at: ["types", name] }
      : lowerShape(lowering, type, ["types", name], "named");
  };
  return new Map(lowering.source.keysAt(["types"]).map((name) => [name, lower(name)]));
}
