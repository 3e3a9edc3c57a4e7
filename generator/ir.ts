import type {
  AgentDeclaration,
  ApiDeclaration,
  AppDeclaration,
  FunctionDeclaration,
  McpDeclaration,
  ModelAgentDeclaration,
  NamedModelDeclaration,
  SandboxDeclaration,
  ToolsetDeclaration,
} from "../runtime/app/declaration.js";
import type { Json, JsonObject } from "../runtime/core/json.js";
import type { Script, ScriptedCall } from "../runtime/models/scripted.js";

// The IR is a spec with its defaults applied, its units converted and its paths made relative to the project's root.

export const PRIMITIVES = ["string", "integer", "number", "boolean", "date", "datetime", "json", "null"] as const;

export type Type =
  | { readonly kind: Exclude<(typeof PRIMITIVES)[number], "json"> }
  /** `described` gives what an API's document says of the value. Paths are checked against that, and values are not. */
  | { readonly kind: "json"; readonly described?: () => Type }
  | { readonly kind: "named"; readonly name: string }
  | { readonly kind: "list"; readonly item: Type }
  | { readonly kind: "map"; readonly value: Type }
  | { readonly kind: "union"; readonly members: readonly Type[] }
  | { readonly kind: "enum"; readonly values: readonly (string | number | boolean)[] }
  | { readonly kind: "object"; readonly fields: readonly Field[] };

/** The keys that lead from the top of the spec to a value. */
export type SpecPath = readonly (string | number)[];

/** A type, with the description, default and bounds that the spec gives it in one place. */
export interface Shape {
  readonly type: Type;
  readonly at: SpecPath;
  readonly description?: string;
  readonly default?: Json;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly pattern?: string;
}

export interface Field extends Shape {
  readonly name: string;
  readonly optional: boolean;
}

export interface StateKey extends Field {
  readonly client: boolean;
}

export interface FunctionSpec extends Omit<FunctionDeclaration, "parameters" | "response"> {
  readonly params: readonly Field[];
  readonly returns?: Shape;
}

export type ModelAgentSpec = Omit<Extract<AgentDeclaration, ModelAgentDeclaration>, "output"> & {
  readonly output?: Shape;
};

export type AgentSpec = ModelAgentSpec | Exclude<AgentDeclaration, ModelAgentDeclaration>;

export type HookKind = "agent" | "beforeModel" | "afterModel" | "beforeTool" | "afterTool" | "onToolError";

/** One place where the spec names a handler. `owner` is the function, server, API, toolset or agent that names it. */
export interface HandlerUse {
  readonly role: "function" | "predicate" | "selector" | "custom" | HookKind;
  readonly owner: string;
  readonly at: SpecPath;
}

export interface ExpectedCall extends ScriptedCall {
  readonly outcome?: "succeeded" | "failed";
}

export interface TextExpectation {
  readonly equals?: string;
  readonly contains?: readonly string[];
  readonly matches?: string;
}

export interface ArtifactExpectation {
  readonly name: string;
  readonly text?: TextExpectation;
}

export interface Expectation {
  readonly text?: TextExpectation;
  readonly output?: Json;
  readonly calls?: readonly ExpectedCall[];
  readonly notCalled?: readonly string[];
  readonly maxFailedCalls?: number;
  readonly state?: JsonObject;
  readonly artifacts?: readonly ArtifactExpectation[];
  readonly paused: boolean;
}

export interface TestAttachment {
  /** From the project's root. */
  readonly file: string;
  readonly name: string;
}

export interface TestTurn {
  readonly input: { readonly user: string } | { readonly approve: boolean };
  readonly attach: readonly TestAttachment[];
  readonly expect: Expectation;
  readonly at: SpecPath;
}

export interface TestSpec {
  readonly name: string;
  readonly state: JsonObject;
  readonly locals?: JsonObject;
  readonly script?: Script;
  readonly turns: readonly TestTurn[];
  readonly at: SpecPath;
}

/** The parts of a spec that hold entries by name, and that an import brings. */
export const SECTIONS = [
  "models",
  "types",
  "state",
  "functions",
  "toolsets",
  "mcp",
  "apis",
  "sandboxes",
  "agents",
] as const;

export type Section = (typeof SECTIONS)[number];

export interface Spec {
  /** The file's name, without its folder and `.agent.yaml`. */
  readonly name: string;
  readonly file: string;
  readonly folders: AppDeclaration["folders"];
  readonly packageName: string | undefined;
  /** It is empty in a library. */
  readonly root: string;
  /** Every spec that it imports, directly or not, each once and after those that it imports itself. */
  readonly imports: readonly Spec[];
  /** This and the other parts include what is imported. */
  readonly models: ReadonlyMap<string, NamedModelDeclaration>;
  readonly types: ReadonlyMap<string, Shape>;
  /** The declared keys, then those that only `save_as` or a map's `as` names. */
  readonly state: ReadonlyMap<string, StateKey>;
  readonly functions: ReadonlyMap<string, FunctionSpec>;
  readonly toolsets: ReadonlyMap<string, ToolsetDeclaration>;
  readonly mcp: ReadonlyMap<string, McpDeclaration>;
  readonly apis: ReadonlyMap<string, ApiDeclaration>;
  readonly sandboxes: ReadonlyMap<string, SandboxDeclaration>;
  readonly agents: ReadonlyMap<string, AgentSpec>;
  /** Those that the spec itself names, and not its imports. */
  readonly handlers: ReadonlyMap<string, readonly HandlerUse[]>;
  readonly tests: readonly TestSpec[];
}
