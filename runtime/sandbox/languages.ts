import type { Language } from "../core/tool.js";
import { pythonIdentifierFor } from "./python/names.js";

/** What the host must know of a language that a sandbox runs. */
export interface LanguageRules {
  /** Its name in a sentence. */
  readonly title: string;
  /** The identifier that stands for a name which the sandbox's author did not choose, such as that of an MCP tool. */
  identifierFor(name: string): string;
}

export const LANGUAGES: Readonly<Record<Language, LanguageRules>> = {
  python: { title: "Python", identifierFor: pythonIdentifierFor },
  javascript: { title: "JavaScript", identifierFor: pythonIdentifierFor },
};
