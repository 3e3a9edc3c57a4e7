import type { Language } from "../core/tool.js";
import type { HostDeclaration } from "./functions/host-declaration.js";
import { javascriptIdentifierFor, javascriptNameProblem } from "./javascript/names.js";
import { JAVASCRIPT_STUBS } from "./javascript/stubs.js";
import { pythonIdentifierFor, pythonNameProblem } from "./python/names.js";
import { PYTHON_STUBS } from "./python/stubs.js";
import { type StubFile, type Stubs, writeStubs } from "./stubs/write-stubs.js";

/** What the host must know of a language that a sandbox runs. */
export interface LanguageRules {
  /** Its name in a sentence. */
  readonly title: string;
  /** The identifier that stands for a name which the sandbox's author did not choose, such as that of an MCP tool. */
  identifierFor(name: string): string;
  /** Why a function or a namespace cannot have this name, such as "is a Python builtin", or `undefined` when it can. */
  nameProblem(name: string): string | undefined;
  stubs(functions: readonly HostDeclaration[], file?: StubFile): Stubs;
}

export const LANGUAGES: Readonly<Record<Language, LanguageRules>> = {
  python: {
    title: "Python",
    identifierFor: pythonIdentifierFor,
    nameProblem: pythonNameProblem,
    stubs: (functions, file) => writeStubs(PYTHON_STUBS, functions, file),
  },
  javascript: {
    title: "JavaScript",
    identifierFor: javascriptIdentifierFor,
    nameProblem: javascriptNameProblem,
    stubs: (functions, file) => writeStubs(JAVASCRIPT_STUBS, functions, file),
  },
};
