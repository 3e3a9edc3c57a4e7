import type { Hooks } from "../core/hooks.js";
import type { JsonSchema } from "../core/json-schema.js";
import type { ModelSettings } from "../core/llm.js";
import type { StateSchema } from "../core/state.js";
import type { ModelDeclaration, Price } from "../models/reference.js";
import type {
  EngineName,
  LockedPackage,
  Mount,
  MountAccess,
  SandboxLimits,
  SandboxMode,
} from "../sandbox/grants/grants.js";
import type { FromLocals } from "../tools/api/endpoint.js";
import type { ApiOperation } from "../tools/api/operation.js";

type Table<T> = Readonly<Record<string, T>>;

/** A spec as plain data: what a generated module holds. Paths are relative to the project's root. */
export interface AppDeclaration {
  readonly name: string;
  readonly root: string;
  /** The folders that no sandbox may write to. */
  readonly folders: { readonly spec: string; readonly generated: string };
  /** The name of the package that the spec's paths start from. A spec with no paths has none. */
  readonly packageName?: string;
  readonly models?: Table<NamedModelDeclaration>;
  /** The targets of every `$ref` below. */
  readonly types?: Table<JsonSchema>;
  readonly state?: StateSchema;
  readonly functions?: Table<FunctionDeclaration>;
  readonly toolsets?: Table<ToolsetDeclaration>;
  readonly mcp?: Table<McpDeclaration>;
  readonly apis?: Table<ApiDeclaration>;
  readonly sandboxes?: Table<SandboxDeclaration>;
  readonly agents: Table<AgentDeclaration>;
}

export interface FunctionDeclaration {
  readonly description?: string;
  readonly parameters: JsonSchema;
  readonly response?: JsonSchema;
  readonly timeoutMs?: number;
  readonly idempotent?: boolean;
  readonly longRunning?: boolean;
  readonly scopes?: readonly string[];
  readonly approval?: "always" | { readonly when: string };
}

export interface ToolsetDeclaration {
  readonly tools: readonly string[];
  readonly select?: string;
}

/** A literal, or the value of one of the host's variables. */
export type EnvValue = string | { readonly fromEnv: string; readonly default?: string };

/** An entry of a spec's `models`. */
export interface NamedModelDeclaration extends Omit<ModelDeclaration, "name" | "baseUrl" | "headers"> {
  readonly name: EnvValue;
  readonly baseUrl?: EnvValue | undefined;
  readonly headers?: Table<EnvValue> | undefined;
  /** Each is `provider/name`, or a key of `models`. */
  readonly fallback?: readonly string[] | undefined;
  readonly retries?: number | undefined;
  readonly price?: Price | undefined;
}

export interface ApiDeclaration {
  readonly baseUrl: EnvValue;
  readonly headers?: Table<EnvValue | FromLocals>;
  readonly replyHeaders?: readonly string[];
  /** Left out, every method but GET and HEAD needs approval. */
  readonly approval?: "always" | "never" | { readonly when: string };
  readonly timeoutMs?: number;
  readonly maxReplyBytes?: number;
  /** By the names of their tools. */
  readonly operations: Table<ApiOperation>;
  /** The templates of the document's GET and HEAD operations that are not granted. */
  readonly withheldPaths?: readonly string[];
  /** The targets of every `$ref` in the operations. */
  readonly schemas?: Table<JsonSchema>;
}

export type McpDeclaration = (
  | {
      readonly command: string;
      readonly args?: readonly EnvValue[];
      readonly env?: Table<EnvValue>;
      readonly cwd: string;
    }
  | { readonly url: EnvValue; readonly headers?: Table<EnvValue> }
) & {
  readonly tools?: readonly string[];
  readonly approval?: "always" | { readonly when: string };
};

export interface SandboxDeclaration {
  readonly engine?: EngineName;
  readonly mode: SandboxMode;
  readonly mounts?: Table<Mount>;
  readonly artifacts?: MountAccess;
  readonly env?: Table<EnvValue>;
  readonly clock?: boolean;
  readonly functions?: readonly string[];
  /** From the lock, dependencies included. */
  readonly packages?: readonly LockedPackage[];
  readonly limits?: Partial<SandboxLimits>;
}

/** The names of the handlers for each hook. */
export type HookNames = { readonly [Hook in keyof Hooks]?: readonly string[] };

export interface ModelAgentDeclaration {
  readonly kind: "model";
  /** `provider/name`, or a key of `models`. */
  readonly model: string;
  readonly instruction: string;
  readonly settings?: ModelSettings;
  readonly tools?: readonly string[];
  readonly transfer?: readonly string[];
  readonly output?: JsonSchema;
  readonly saveAs?: string;
  readonly history?: "all" | "none";
  readonly limits?: {
    readonly turns?: number;
    readonly history?: number;
    readonly resultBytes?: number;
    readonly tokens?: number;
  };
}

export interface CallDeclaration {
  readonly kind: "call";
  /** A function or, with `api`, one of that API's operations. */
  readonly tool: string;
  readonly api?: string;
  /** The path of each argument. */
  readonly args?: Table<string>;
  readonly saveAs?: string;
}

export interface MapDeclaration {
  readonly kind: "map";
  readonly over: string;
  readonly as: string;
  readonly agent: string;
  readonly concurrency?: number;
  readonly saveAs?: string;
}

export interface SwitchDeclaration {
  readonly kind: "switch";
  readonly by: string;
  /** The agent for each value, written as text. */
  readonly cases: Table<string>;
  readonly default?: string;
}

export type WorkflowDeclaration =
  | { readonly kind: "sequence" | "parallel"; readonly agents: readonly string[] }
  | { readonly kind: "loop"; readonly agents: readonly string[]; readonly maxRounds: number; readonly until?: string }
  | CallDeclaration
  | MapDeclaration
  | SwitchDeclaration;

export type AgentDeclaration = {
  readonly description?: string;
  readonly hooks?: HookNames;
  readonly limits?: { readonly tokens?: number };
} & (ModelAgentDeclaration | WorkflowDeclaration | { readonly kind: "custom" });
