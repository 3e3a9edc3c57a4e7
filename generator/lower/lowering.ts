import { BUILT_IN_TOOLS } from "../../runtime/tools/built-in.js";
import type { StatePath } from "../../runtime/values/path.js";
import { quote } from "../diagnostics/suggest.js";
import type { HandlerUse, Section, Spec } from "../ir.js";
import { type Project, pathFrom } from "../project.js";
import type { Source, Where } from "../source/source.js";
import type { Path } from "../source/tree.js";
import type { PackageRequest } from "./packages.js";

/** The sections that share one namespace, and what each calls an entry. */
export const NAMESPACE = {
  functions: "a function",
  toolsets: "a toolset",
  mcp: "an MCP server",
  apis: "an API",
  sandboxes: "a sandbox",
  agents: "an agent",
} as const;

const REFERENCES = {
  agent: { code: "unknown-agent", sections: ["agents"], builtIn: false },
  function: { code: "unknown-function", sections: ["functions", "toolsets", "mcp", "apis", "agents"], builtIn: true },
  tool: {
    code: "unknown-tool",
    sections: ["functions", "toolsets", "mcp", "apis", "sandboxes", "agents"],
    builtIn: true,
  },
  "function to call": { code: "unknown-function", sections: ["functions"], builtIn: false },
  "toolset member": { code: "unknown-tool", sections: ["functions", "sandboxes", "agents"], builtIn: true },
} as const;

/** One place where an agent reads a path. `use` says what the value must be. */
export interface StateRead extends StatePath {
  readonly agent: string;
  readonly use: "placeholder" | "over" | "by" | "until" | { readonly argument: string };
  /** Whether it may find no value. */
  readonly optional: boolean;
  readonly where: Where;
}

/** What the lowering of one spec shares: its source, the names that it declares, and the handlers that it names. */
export class Lowering {
  readonly handlers = new Map<string, HandlerUse[]>();
  /** Every path of the spec's own, to be checked once all state keys are known. */
  readonly stateReads: StateRead[] = [];
  /** Set before the sandboxes are lowered, when any of them lists a package. */
  packages: PackageRequest | undefined;
  readonly #declared = new Map<string, ReadonlySet<string>>();

  constructor(
    readonly source: Source,
    readonly project: Project,
    readonly imports: readonly Spec[] = [],
  ) {}

  /** The names of the spec's own entries, and of the imported ones. */
  declared(section: Section): ReadonlySet<string> {
    const names =
      this.#declared.get(section) ??
      new Set([...this.imports.flatMap((spec) => [...spec[section].keys()]), ...this.source.keysAt([section])]);
    this.#declared.set(section, names);
    return names;
  }

  /** Whether a whole section was dropped as invalid, so that the names that it declares are unknown. */
  isLost(section: Section): boolean {
    return this.source.keysAt([section]).length === 0 && this.source.isDamaged([section]);
  }

  /** Reports a name that stands for nothing of the wanted kind. */
  refer(kind: keyof typeof REFERENCES, name: string, at: Where): void {
    const { code, sections, builtIn } = REFERENCES[kind];
    if (sections.some((section) => this.declared(section).has(name)) || (builtIn && BUILT_IN_TOOLS.has(name))) return;
    if (sections.some((section) => this.isLost(section))) return;
    const actual = BUILT_IN_TOOLS.has(name)
      ? "a built-in tool"
      : Object.entries(NAMESPACE).find(([section]) => this.declared(section as Section).has(name))?.[1];
    const candidates = (): string[] => [
      ...sections.flatMap((section) => [...this.declared(section)]),
      ...(builtIn ? BUILT_IN_TOOLS.keys() : []),
    ];
    const hint = actual
      ? `; it is ${actual}, which cannot stand here`
      : this.source.suggest(name, candidates, name === "transfer_to_agent" ? "it comes with the transfer key" : "");
    this.source.report(code, at, `no ${kind === "toolset member" ? "tool" : kind} ${quote(name)}${hint}`);
  }

  referEach(kind: keyof typeof REFERENCES, names: readonly string[] | undefined, at: Path): void {
    for (const [index, name] of (names ?? []).entries()) this.refer(kind, name, [...at, index]);
  }

  useHandler(name: string, use: HandlerUse): void {
    const uses = this.handlers.get(name) ?? [];
    uses.push(use);
    this.handlers.set(name, uses);
  }

  /** Converts a path that is relative to the spec into one from the project's root. An absolute path stays absolute. */
  projectPath(written: string): string {
    return pathFrom(this.source.file.path, written);
  }
}
