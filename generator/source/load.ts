import { createRequire } from "node:module";
import type { ErrorObject, ValidateFunction } from "ajv";
import { packageFile } from "../../runtime/machine/package-file.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { nearest } from "../diagnostics/suggest.js";
import { parseYaml } from "./parse-yaml.js";
import { reportSchemaError } from "./schema-errors.js";
import { Source } from "./source.js";
import type { Script, Spec } from "./spec-types.js";
import { type ReadFile, readText, TextFile, wholeFile } from "./text-file.js";
import { dataOf, type Path } from "./tree.js";

interface Documents {
  readonly spec: Spec;
  readonly script: Script;
}

export interface Loaded<T> {
  readonly diagnostics: Diagnostic[];
  /** What is left of the file once invalid values are dropped, so that one run can report every error. */
  readonly valid?: { readonly source: Source; readonly data: Partial<T> };
}

let validators: Record<keyof Documents, ValidateFunction> | undefined;

/** Reads a YAML file and validates it against its part of `spec/schema.json`. */
export function loadDocument<Kind extends keyof Documents>(
  kind: Kind,
  path: string,
  read: ReadFile,
): Loaded<Documents[Kind]> {
  const file = readText(path, read, () => wholeFile(path));
  if (!(file instanceof TextFile)) return { diagnostics: [file] };
  const { root, diagnostics } = parseYaml(file);
  if (!root) return { diagnostics };

  const source = new Source(file, root, diagnostics);
  validators ??= createRequire(import.meta.url)(packageFile("dist/schema-validators.cjs")) as Record<
    keyof Documents,
    ValidateFunction
  >;
  const validate = validators[kind];
  for (let round = 0; ; round++) {
    const data = dataOf(root);
    const errors = validate(data) ? [] : (validate.errors ?? []);
    // Only the first round is reported, since later ones find just the required keys that were dropped as invalid.
    if (round === 0) for (const error of errors) reportSchemaError(source, error, pathOf(error));
    if (root.kind !== "map") return { diagnostics };
    const invalid = errors.flatMap(invalidParts).filter((part) => part.length > 0);
    if (invalid.length === 0) return { diagnostics, valid: { source, data: data as Partial<Documents[Kind]> } };
    source.drop(invalid);
  }
}

function pathOf({ instancePath }: ErrorObject): Path {
  return instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/**
 * Returns the paths to drop for an error. A misspelt key also marks the key that was meant as dropped, so that its
 * absence is not reported as a second error.
 */
function invalidParts(error: ErrorObject): Path[] {
  const { keyword, params, parentSchema, data } = error;
  const path = pathOf(error);
  if (keyword === "uniqueItems") return [[...path, Math.max(params.i, params.j)]];
  if (keyword !== "additionalProperties") return [path];
  const written = [...path, params.additionalProperty];
  const meant = nearest(params.additionalProperty, Object.keys(parentSchema?.properties ?? {}));
  return meant === undefined || Object.hasOwn(data as object, meant) ? [written] : [written, [...path, meant]];
}
