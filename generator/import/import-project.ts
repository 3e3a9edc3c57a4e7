import { posix } from "node:path";
import { compareText } from "../../runtime/values/compare-text.js";
import { compileSpec } from "../compile.js";
import { emitScaffold } from "../emit/scaffold.js";
import { stemOf } from "../names.js";
import type { Project } from "../project.js";
import { type ReadFile, wholeFile } from "../source/text-file.js";
import { AgentImport } from "./agents.js";
import { Refusal } from "./config-field.js";
import { Draft, type Note } from "./draft.js";
import { declareUnsavedKeys } from "./saved-keys.js";
import { specText } from "./spec-text.js";

export interface Imported {
  readonly spec: string;
  readonly handlers: string;
  readonly notes: readonly Note[];
}

/**
 * Converts the Agent Config at `rootFile` into the text of `specPath` and of its handlers. It reads only YAML, through
 * `read`, and writes nothing. It throws a `Refusal` unless the spec builds.
 */
export function importProject(rootFile: string, read: ReadFile, specPath: string, project: Project): Imported {
  const draft = new Draft(stemOf(specPath));
  const root = new AgentImport(draft, read).file(rootFile, wholeFile(rootFile), { role: "step", chain: [] });
  declareUnsavedKeys(draft);
  const notes = draft.notes.toSorted(({ place: a }, { place: b }) => compareText(a.file, b.file) || a.line - b.line);
  const schemaPath = posix.relative(posix.dirname(specPath), "node_modules/adk-gen/spec/schema.json");
  const spec = specText(draft, root, notes, schemaPath);
  const { result, diagnostics } = compileSpec(specPath, { ...project, read: () => new TextEncoder().encode(spec) });
  if (!result) {
    const causes = diagnostics.flatMap(({ severity, message }) => (severity === "error" ? [message] : []));
    throw new Refusal(wholeFile(rootFile), `this project cannot be written as a spec: ${causes.join("; ")}`);
  }
  const reminder =
    result.spec.handlers.size > 0
      ? "// TODO: each stub throws until it is written. The spec's comments name the code that it stands for.\n"
      : "";
  return { spec, handlers: reminder + emitScaffold(result.spec), notes };
}
