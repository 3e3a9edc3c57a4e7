import { BUILT_IN_TOOLS, TRANSFER_TOOL } from "../../runtime/tools/built-in.js";
import { toolNameProblem } from "../../runtime/values/names.js";
import type { Place } from "../diagnostics/diagnostic.js";
import { quote } from "../diagnostics/suggest.js";
import { argsTypeName, moduleNames, typeName } from "../names.js";
import type * as Written from "../source/spec-types.js";
import type { ConfigField } from "./config-field.js";

/** The cap of a loop that had none. */
export const DEFAULT_ROUNDS = 10;

export type DraftSection = "types" | "state" | "functions" | "mcp" | "agents";

/** Something that the spec lacks, or does in another way than the config. */
export interface Note {
  readonly place: Place;
  readonly message: string;
  /** With `name`, this picks the entry of the spec above which the note is written. */
  readonly section: DraftSection;
  readonly name: string;
}

/** Notes something about one entry of the spec. */
export type AddNote = (at: { readonly place: Place }, message: string) => void;

/** Hands out names that no earlier one collides with. */
export class Names {
  readonly #taken: Set<string>;
  readonly #counts = new Map<string, number>();

  constructor(reserved: Iterable<string> = []) {
    this.#taken = new Set(reserved);
  }

  /**
   * Returns `wanted`, with a number added if it is taken. `spellings` lists every name that a candidate would take up.
   */
  claim(wanted: string, spellings = (name: string): string[] => [name]): string {
    let name = wanted;
    let count = this.#counts.get(wanted) ?? 1;
    while (spellings(name).some((spelling) => this.#taken.has(spelling))) name = `${wanted.slice(0, 58)}_${++count}`;
    this.#counts.set(wanted, count);
    for (const spelling of spellings(name)) this.#taken.add(spelling);
    return name;
  }
}

/** The nearest name that every provider accepts for a tool. */
export function asToolName(name: string): string {
  if (!toolNameProblem(name)) return name;
  const ascii = name.normalize("NFKD").replace(/\p{M}/gu, "").replace(/\W+/g, "_");
  return (/^[A-Za-z]/.test(ascii) ? ascii : `tool_${ascii.replace(/^_+/, "")}`).replace(/_$/, "").slice(0, 64);
}

export function lastPart(dotted: string): string {
  return dotted.slice(dotted.lastIndexOf(".") + 1);
}

/** The spec that an import is building, with its notes. */
export class Draft {
  readonly types = new Map<string, Written.Type>();
  readonly state = new Map<string, Written.Type>();
  readonly functions = new Map<string, Written.FunctionSpec>();
  readonly mcp = new Map<string, Written.McpServer>();
  readonly agents = new Map<string, Written.Agent>();
  readonly notes: Note[] = [];
  /** Where each state key is first read. */
  readonly reads = new Map<string, Place>();
  /** The state keys that the import made up. */
  readonly keys = new Names();
  readonly variables = new Names(["PATH", "HOME"]);
  readonly #names: Names;
  readonly #declared = new Map<string, string>();

  constructor(stem: string) {
    const ownTypes = [...Object.values(moduleNames(stem)), "Json"].map((name) => `type ${name}`);
    this.#names = new Names([...BUILT_IN_TOOLS.keys(), TRANSFER_TOOL, "user", "__proto__", ...ownTypes]);
  }

  notesOn(section: DraftSection, name: string): AddNote {
    return ({ place }, message) => {
      this.notes.push({ place, message, section, name });
    };
  }

  /** Claims a free name for a tool, an agent or a handler, and adds a note if it differs from `written`. */
  claim(section: DraftSection, written: string, allowed: string, at: ConfigField, owner?: string): string {
    const name = this.#names.claim(allowed, (one) =>
      section === "functions" ? [one, `type ${argsTypeName(one)}`] : [one],
    );
    if (name !== written) {
      const why = allowed === written ? "is taken" : "cannot be used here";
      this.notesOn(section, owner ?? name)(
        at,
        `the name ${quote(written)} ${why}, so this is ${name}; change any instruction that mentions it`,
      );
    }
    return name;
  }

  /** Claims a name that no config wrote, so that a change to it needs no note. */
  claimFree(wanted: string): string {
    return this.#names.claim(wanted);
  }

  claimType(written: string): string {
    return this.#names.claim(typeName(asToolName(written)), (one) => [`type ${typeName(one)}`]);
  }

  /** Declares a thing the first time that it is met, and gives its name. */
  once(identity: readonly unknown[], declare: () => string): string {
    const key = JSON.stringify(identity);
    const name = this.#declared.get(key) ?? declare();
    this.#declared.set(key, name);
    return name;
  }
}
