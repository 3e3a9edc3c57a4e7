import type { ErrorObject } from "ajv";
import { listed, nearest, quote, suggestion } from "../diagnostics/suggest.js";
import type { Source } from "./source.js";
import { type Node, nearestEntry, type Path } from "./tree.js";

const KIND_WORDS: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
};

/** Says what ajv found, in our words and at the key or the value that is wrong. */
export function reportSchemaError(
  source: Source,
  { keyword, params, parentSchema, data }: ErrorObject,
  path: Path,
): void {
  const subject = subjectOf(source, path);
  const { node } = nearestEntry(source.root, path);
  const keys = Object.keys(parentSchema?.properties ?? {});
  const invalid = (rule: string): void => source.report("invalid-value", path, `${subject} ${rule}`);
  if (isUnquotedPlaceholder(source, path) && (keyword === "required" || keyword === "additionalProperties")) {
    source.report("wrong-kind", path, "YAML reads this as a map; quote text that starts with a brace");
    return;
  }
  // Whatever else is wrong with such a map follows from this.
  if (keys.includes("from_env") && !keys.includes("from_locals") && source.keysAt(path).includes("from_locals")) {
    if (params.additionalProperty === "from_locals")
      source.report(
        "misplaced-key",
        { keyOf: [...path, "from_locals"] },
        "only an API's headers take from_locals; write from_env here",
      );
    return;
  }
  switch (keyword) {
    case "additionalProperties": {
      const key: string = params.additionalProperty;
      const cutAtComma =
        source.file.text[node.range.start] === "{" &&
        source.typedAt([...path, key]) === "" &&
        nearestEntry(source.root, [...path, key]).node.kind === "scalar";
      const fallback = cutAtComma
        ? "inside { }, quote text that holds a comma"
        : `the keys here are ${listed(keys, "and")}`;
      source.report(
        "unknown-key",
        { keyOf: [...path, key] },
        `unknown key ${quote(key)}${suggestion(key, keys, fallback)}`,
      );
      break;
    }
    case "required": {
      const key: string = params.missingProperty;
      const misspelt = source.keysAt(path).some((written) => !keys.includes(written) && nearest(written, keys) === key);
      const example = key === "version" ? "version: 1" : quote(key);
      if (!misspelt) source.report("missing-key", { keyOf: path }, `${subject} needs ${example}`);
      break;
    }
    case "type":
      reportKind(source, path, subject, [params.type].flat());
      break;
    case "enum": {
      const choices: string[] = params.allowedValues.map(String);
      const hint = suggestion(source.typedAt(path), choices, `use ${listed(choices, "or")}`);
      if (typeof data === "object") invalid(`must be ${listed(choices, "or")}, but is ${describe(node)}`);
      else if (path.at(-1) === "provider") source.report("unknown-provider", path, `no provider ${quote(data)}${hint}`);
      else invalid(`cannot be ${quote(data)}${hint}`);
      break;
    }
    case "const":
      invalid(`must be ${quote(params.allowedValue)}, but is ${describe(node)}`);
      break;
    case "minimum":
    case "maximum":
      invalid(`must be at ${keyword === "minimum" ? "least" : "most"} ${params.limit}`);
      break;
    case "uniqueItems": {
      const repeated = [...path, Math.max(params.i, params.j)];
      source.report("invalid-value", repeated, `${subject} lists ${quote(source.typedAt(repeated))} twice`);
      break;
    }
    case "minLength":
    case "minItems":
    case "minProperties":
      invalid("cannot be empty");
      break;
    default:
      throw new Error(`the schema keyword "${keyword}" has no message`);
  }
}

/**
 * Whether an instruction is a lone placeholder with no quotes, as in `instruction: {topic}`, which YAML reads as a map.
 */
function isUnquotedPlaceholder(source: Source, path: Path): boolean {
  const { node } = nearestEntry(source.root, path);
  if (path.at(-1) !== "instruction" || node.kind !== "map" || node.entries.size !== 1) return false;
  return /^\{[^\s]+\}$/.test(source.file.text.slice(node.range.start, node.range.end));
}

function reportKind(source: Source, path: Path, subject: string, kinds: readonly string[]): void {
  const { node } = nearestEntry(source.root, path);
  if (path.length === 0 && node.kind === "scalar" && node.typed === "") {
    source.report("wrong-kind", path, "the file is empty, or holds only comments");
    return;
  }
  const expected = listed(
    kinds.map((kind) => KIND_WORDS[kind] ?? kind),
    "or",
  );
  source.report("wrong-kind", path, `${subject} must be ${expected}, but is ${describe(node)}${hintFor(node, kinds)}`);
}

function hintFor(node: Node, kinds: readonly string[]): string {
  if (node.kind !== "scalar") return "";
  if (typeof node.value === "string" && kinds.includes("integer") && /^\d[\d_,]*$/.test(node.value))
    return "; write the digits alone, with no quotes or separators";
  if (node.typed === "")
    return kinds.includes("object") && !kinds.includes("string") ? "; write {} for an empty map" : "";
  if (kinds.includes("string")) return "; quote it to make it text";
  return kinds.includes("array") && node.typed.length < 40 ? `; write [${node.typed}]` : "";
}

function describe(node: Node): string {
  if (node.kind !== "scalar") return `a ${node.kind}`;
  if (typeof node.value === "string")
    return `the text ${quote(node.value.length > 40 ? `${node.value.slice(0, 40)}…` : node.value)}`;
  return node.typed === "" ? "empty" : node.typed;
}

function subjectOf(source: Source, path: Path): string {
  if (path.length === 0) return "the file";
  const parent = path.slice(0, -1);
  return nearestEntry(source.root, parent).node.kind === "list"
    ? `an item of ${subjectOf(source, parent)}`
    : quote(path.at(-1));
}
