import type { Agent } from "./agent.js";
import type { ApprovalContext, ReadonlyContext, ToolContext } from "./context.js";
import type { Json, JsonObject } from "./json.js";
import type { JsonSchema } from "./json-schema.js";
import type { SessionKey } from "./store.js";

/** What a model is told about a tool. */
export interface ToolDeclaration {
  readonly name: string;
  readonly description: string;
  /** An object schema. The order of its properties is the order of positional arguments in Python. */
  readonly parameters: JsonSchema;
  readonly response?: JsonSchema | undefined;
}

export type Language = "python" | "javascript";

/** What a runner and a tracer must know of a sandbox. */
export interface SandboxOutline {
  readonly language: Language;
  readonly mode: "one-shot" | "repl";
  /** `root` is the real path of the host folder. */
  readonly mounts: readonly {
    readonly path: string;
    readonly root: string;
    readonly access: "read-only" | "read-write";
  }[];
  readonly artifacts: "read-only" | "read-write" | undefined;
  /** `path` is where a local wheel lies. */
  readonly packages: readonly { readonly path?: string | undefined }[];
  /** The names of the agents that are known to list it. They tell its stored variables from a namesake's. */
  readonly agents: Set<string>;
}

/** A value that has passed a check, or why it has not. */
export type Checked<T> = { readonly ok: true; readonly value: T } | { readonly ok: false; readonly problem: string };

/** A model's tool when an agent lists it, and a host function when a sandbox lists it. */
export interface Tool extends ToolDeclaration {
  /** Tried in order when `name` is not portable, or another tool of the agent has it too. */
  readonly fallbackNames?: readonly string[] | undefined;
  /** What code is told that it gives, where there is no `response` to enforce. */
  readonly describedResponse?: JsonSchema | undefined;
  /** A run must hold every one of these. */
  readonly scopes?: readonly string[] | undefined;
  readonly timeoutMs?: number | undefined;
  /** The first result only starts the work. The final one comes in a later turn, as a `functionResponse`. */
  readonly longRunning?: boolean | undefined;
  /** Running a call twice under one id does no harm, so one that a crash interrupted runs again. */
  readonly idempotent?: boolean | undefined;
  /** Its calls change nothing, so a model need not be told of them when its code fails. */
  readonly onlyReads?: boolean | undefined;
  /** Whether this call waits for a person. One that throws counts as a yes. */
  needsApproval?(args: JsonObject, ctx: ApprovalContext): boolean | Promise<boolean>;
  /** Set by a tool that runs a model's code. */
  readonly sandbox?: SandboxOutline | undefined;
  /** Every agent that it may call. */
  readonly agents?: readonly Agent[] | undefined;
  /** Set by a tool whose description is known only in a run. It is asked before each model call. */
  describe?(ctx: ReadonlyContext): Promise<string>;
  /** Values that are removed from every error that a model or a client reads. */
  secrets?(): readonly string[];
  /** Set by a tool that answers bad arguments in its own words: it then gets them as the model sent them. */
  readonly checksOwnArguments?: boolean;
  /** Takes the place of the check against `parameters`, for a tool that accepts more than a schema can say. */
  validateArguments?(args: JsonObject): Checked<JsonObject> | Promise<Checked<JsonObject>>;
  /** Takes the place of the check against `response`. */
  validateResult?(result: unknown): Promise<Checked<Json>>;
  /** The checked arguments as a person is to approve them. An approved call runs with these. */
  argumentsToShow?(args: JsonObject): Promise<JsonObject>;
  execute(args: JsonObject, ctx: ToolContext): unknown;
  /** Frees what the tool holds. A runner calls it when it closes; the tool may be used again afterwards. */
  close?(): Promise<void>;
  /** Deletes what the tool keeps for a session that is being deleted. */
  forgetSession?(key: SessionKey): Promise<void>;
}

/** Tools that are chosen anew before each model call. A tool that was not offered cannot be called. */
export interface Toolset {
  readonly name: string;
  /** Whether code finds its tools as members of one object, which has its name. */
  readonly isNamespace?: boolean;
  /** Every agent that `tools` may offer. */
  readonly agents?: readonly Agent[];
  /** The tools that it may offer, as far as they are known before a run. */
  readonly members?: readonly Tool[];
  /** Values that are removed from every error that a model or a client reads. */
  secrets?(): readonly string[];
  tools(ctx: ReadonlyContext): readonly (Tool | Agent)[] | Promise<readonly (Tool | Agent)[]>;
  forgetSession?(key: SessionKey): Promise<void>;
  close?(): Promise<void>;
}

/** What an agent may list under `tools`, and a sandbox under `functions`. */
export type ToolSource = Tool | Toolset | Agent;

export function isTool(source: ToolSource): source is Tool {
  return "execute" in source;
}

export function isAgent(source: ToolSource): source is Agent {
  return "subAgents" in source;
}

export function isToolset(source: ToolSource): source is Toolset {
  return !isTool(source) && !isAgent(source);
}

/** Every agent that these may start. */
export function agentsIn(sources: readonly ToolSource[]): Agent[] {
  return sources.flatMap((source) => (isAgent(source) ? [source] : (source.agents ?? [])));
}
