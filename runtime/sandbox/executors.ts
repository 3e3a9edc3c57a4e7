import type { Locals } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import { isTool, type Tool, type ToolSource } from "../core/tool.js";
import { directContexts } from "../tools/direct-context.js";
import { type CheckedGrants, checkGrants, completeGrants } from "./grants/checked-grants.js";
import type { Grants, SandboxMode } from "./grants/grants.js";
import { grantedPolicyOf, narrowGrants, type RequestPolicy, type SandboxPolicy } from "./grants/narrowing.js";
import type { SandboxResult } from "./results/result.js";
import { type SandboxTool, sandboxTool } from "./tool.js";

export interface ExecutionRequest {
  readonly code: string;
  /** Bound to `input`. */
  readonly input?: Json | undefined;
  /** Narrows the grants. Asking for more than they hold throws, before any code runs. */
  readonly policy?: RequestPolicy | undefined;
  /** The `ctx.locals` of the host functions that this code calls. Default: `{}`. */
  readonly locals?: Locals | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Confined code, with no spec and no agent. An idle executor never keeps the process alive. */
export interface Executor<Mode extends SandboxMode> extends AsyncDisposable {
  readonly mode: Mode;
  /** Whatever the code does, the answer is a result. */
  execute(request: ExecutionRequest): Promise<SandboxResult>;
  /** Starts the engine ahead of the first call, which would otherwise do it. */
  start(): Promise<void>;
  /** Stops the calls that are running, and discards any variables. */
  stop(): Promise<void>;
  restart(): Promise<void>;
  /** The most that a request may ask for. */
  grantedPolicy(): SandboxPolicy;
  /** The grants, as a model should be told them. */
  promptSnippet(): string;
}

/** Each call starts in a clean interpreter, and may have a policy of its own. */
export type OneShotExecutor = Executor<"one-shot">;

/** Variables last from call to call. The first call's policy holds until a restart. */
export type ReplExecutor = Executor<"repl">;

/** An executor has no session and no run, and so no artifacts, toolsets or agents. */
export type ExecutorGrants = Omit<Grants, "artifacts" | "functions"> & {
  readonly functions?: readonly Tool[] | undefined;
};

export function oneShotExecutor(grants: ExecutorGrants = {}): OneShotExecutor {
  return new SandboxExecutor("one-shot", grants);
}

export function replExecutor(grants: ExecutorGrants = {}): ReplExecutor {
  return new SandboxExecutor("repl", grants);
}

const NAME = "python";
const SESSION = { userId: "local", sessionId: "executor" };

class SandboxExecutor<Mode extends SandboxMode> implements Executor<Mode> {
  readonly mode: Mode;
  readonly #granted: CheckedGrants;
  readonly #whole: SandboxTool;
  readonly #wholeKey: string;
  /** The tools of narrower policies that are in use. */
  readonly #narrowed = new Set<SandboxTool>();
  readonly #contextOf = directContexts(NAME, NAME, undefined);
  #session: { readonly key: string; readonly tool: SandboxTool } | undefined;

  constructor(mode: Mode, grants: Grants) {
    if (grants.artifacts)
      throw new AdkError("config", "an executor has no artifacts; mount a folder, or use pythonTool");
    for (const source of grants.functions ?? []) checkFunction(source);
    this.mode = mode;
    this.#granted = checkGrants(NAME, grants);
    const whole = narrowGrants(this.#granted, {});
    this.#whole = this.#toolFor(whole);
    this.#wholeKey = keyOf(whole);
  }

  async execute({ code, input, policy, locals, signal }: ExecutionRequest): Promise<SandboxResult> {
    const tool = this.#choose(policy && narrowGrants(this.#granted, policy));
    const args: JsonObject = input === undefined ? { code } : { code, input };
    try {
      return await tool.execute(args, this.#contextOf(SESSION, signal, locals));
    } finally {
      if (this.mode === "one-shot" && this.#narrowed.delete(tool)) await tool.close();
    }
  }

  async start(): Promise<void> {
    const { status, stderr } = await this.#whole.execute({ code: "" }, this.#contextOf(SESSION));
    if (status !== "success") throw new AdkError("io", stderr.trim());
  }

  async stop(): Promise<void> {
    const tools = [this.#whole, ...this.#narrowed];
    this.#narrowed.clear();
    this.#session = undefined;
    await Promise.all(tools.map((tool) => tool.close()));
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  grantedPolicy(): SandboxPolicy {
    return grantedPolicyOf(this.#granted);
  }

  promptSnippet(): string {
    return this.#whole.description;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  #choose(narrowed: Grants | undefined): SandboxTool {
    const key = narrowed ? keyOf(narrowed) : this.#wholeKey;
    if (this.#session && this.#session.key !== key) {
      throw new AdkError("config", "a REPL session's policy cannot change between calls; call restart() first");
    }
    const tool = this.#session?.tool ?? (narrowed && key !== this.#wholeKey ? this.#toolFor(narrowed) : this.#whole);
    if (this.mode === "repl") this.#session = { key, tool };
    if (tool !== this.#whole) {
      this.#narrowed.add(tool);
      // An engine shuts down when its last sandbox closes, so one stays open while narrower ones come and go.
      this.#whole.warm();
    }
    return tool;
  }

  #toolFor(narrowed: Grants): SandboxTool {
    return sandboxTool(NAME, this.mode, completeGrants(narrowed));
  }
}

function checkFunction(source: ToolSource): void {
  const advice = "list it in the functions of an agent's sandbox instead";
  if (!isTool(source))
    throw new AdkError("config", `an executor takes only functions, and "${source.name}" is not one; ${advice}`);
  if (source.needsApproval)
    throw new AdkError("config", `"${source.name}" needs approval, and an executor has nobody to ask; ${advice}`);
}

function keyOf({ functions, ...rest }: Grants): string {
  return JSON.stringify([rest, functions?.map(({ name }) => name)]);
}
