import type { FunctionCall } from "../core/content.js";
import type { ToolContext } from "../core/context.js";
import { AdkError, asAdkError, isAdkError, messageOf } from "../core/error.js";
import type { CallFailure } from "../core/event.js";
import type { Hooks } from "../core/hooks.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Checked, Tool } from "../core/tool.js";
import type { Spans } from "../tracing/spans.js";
import { chainValue, firstValue } from "../turn/run-hooks.js";
import { isRecord, jsonEquals } from "../values/json.js";
import { validate } from "../values/schema/validate.js";
import { describeFailure } from "../values/secrets/redaction.js";
import { copyOfArguments, invalidArguments } from "./checked-arguments.js";
import { UnfinishedCall, UnsentCall } from "./execute.js";

/** What the steps check of a tool. An agent that is called as a tool has this much too. */
export type Callee = Pick<
  Tool,
  "name" | "parameters" | "scopes" | "needsApproval" | "checksOwnArguments" | "validateArguments" | "argumentsToShow"
>;

export interface CallValue {
  readonly kind: "value";
  readonly value: Json;
}

/** The call did not run. These are the checked arguments that it will run with. */
export interface NeedsApproval {
  readonly kind: "needs_approval";
  readonly args: JsonObject;
}

/** What a run adds to each of its calls. */
export interface CallSetting {
  readonly hooks?: Hooks | undefined;
  readonly spans?: Spans | undefined;
  secrets(): readonly string[];
}

/** `Paused` is what `execute` gives when something beneath the call waits. */
export interface CallPlan<Paused> {
  readonly call: FunctionCall;
  /** Absent when the model made the name up. */
  readonly tool: Callee | undefined;
  /** Why the call cannot run, when its maker knows that already. */
  readonly problem?: string | undefined;
  readonly approved?: boolean | undefined;
  /** Set for a call that paused while it ran, and so has had its `before_tool` hooks. */
  readonly resumed?: boolean | undefined;
  execute(args: JsonObject): Promise<CallValue | Paused>;
}

/** Takes one call through scopes, arguments, approval and hooks, whether a model or a model's code made it. */
export class CallSteps<Paused extends { readonly kind: "paused" } = never> {
  readonly #plan: CallPlan<Paused>;
  readonly #ctx: ToolContext;
  readonly #setting: CallSetting;
  #stage: "checking" | "running" | "ran" = "checking";
  #hookFailed = false;
  #endSpan: ((reason: unknown) => void) | undefined;

  constructor(plan: CallPlan<Paused>, ctx: ToolContext, setting: CallSetting) {
    this.#plan = plan;
    this.#ctx = ctx;
    this.#setting = setting;
  }

  /** Whether the tool has been given the call, which may then have taken effect. */
  get started(): boolean {
    return this.#stage !== "checking" || this.#plan.resumed === true;
  }

  /** No tool starts once `ctx.signal` has aborted, but one that has started is awaited. */
  run(): Promise<CallValue | NeedsApproval | Paused> {
    const { hooks, spans } = this.#setting;
    const { tool, call } = this.#plan;
    const attempt = spans ? spans.toolCall(tool, call, this.#ctx, () => this.#untilAbandoned()) : this.#attempt();
    if (!hooks?.onToolError && !hooks?.afterTool) return attempt;
    return attempt
      .catch((error: unknown) => this.#recover(error))
      .then(async (outcome) => (outcome.kind === "value" ? this.#review(outcome.value) : outcome));
  }

  /** Ends the span of a call that nobody waits for any more. */
  abandon(reason: unknown): void {
    this.#endSpan?.(reason);
  }

  /** What a model is told of the error that `run` rejected with, and the kind of failure that the log records. */
  explain(error: unknown): { message: string; failure: CallFailure } {
    const message = describeFailure(error, this.#setting.secrets());
    if (!this.started) return { message, failure: this.#hookFailed ? "threw" : "not_run" };
    if (this.#stage === "ran") return { message: `${message}; the call itself had already run`, failure: "threw" };
    return { message, failure: error instanceof UnfinishedCall ? "unfinished" : "threw" };
  }

  #untilAbandoned(): Promise<CallValue | NeedsApproval | Paused> {
    return new Promise((resolve, reject) => {
      this.#endSpan = reject;
      this.#attempt().then(resolve, reject);
    });
  }

  async #attempt(): Promise<CallValue | NeedsApproval | Paused> {
    const { tool, problem, approved, resumed, execute } = this.#plan;
    if (!tool || problem !== undefined) throw new AdkError("tool", problem ?? "there is no such tool");
    requireScopes(tool, this.#ctx.scopes);
    const { id, name } = this.#plan.call;
    const checking = checkArguments(tool, this.#plan.call.args);
    const checked = "ok" in checking ? checking : await checking;
    if (!checked.ok) throw invalidArguments(tool.name, checked.problem);
    const args = checked.value as JsonObject;
    if (approved && !jsonEquals(args, this.#plan.call.args))
      throw new AdkError("tool", `the parameters of ${name} have changed since this call was shown for approval`);
    if (tool.needsApproval && !approved && (await needsApproval(tool, args, this.#ctx)))
      return { kind: "needs_approval", args: (await tool.argumentsToShow?.(args)) ?? args };
    const { beforeTool } = this.#setting.hooks ?? {};
    if (beforeTool && !resumed) {
      const given = await this.#inHook("a before_tool", () =>
        firstValue(beforeTool, (hook) => hook(structuredClone({ id, name, args }), this.#ctx)),
      );
      if (given) return given;
    }
    this.#ctx.signal.throwIfAborted();
    this.#stage = "running";
    try {
      const outcome = await execute(args);
      this.#stage = "ran";
      return outcome;
    } catch (error) {
      // A handler that lets another tool's error through may have acted before it.
      if (error instanceof UnsentCall && error.tool === tool.name) this.#stage = "checking";
      throw error;
    }
  }

  async #recover(failure: unknown): Promise<CallValue> {
    const { onToolError } = this.#setting.hooks ?? {};
    if (!onToolError || this.#ctx.signal.aborted) throw failure;
    const error = isAdkError(failure) ? failure : new AdkError("tool", messageOf(failure), { cause: failure });
    const given = await this.#inHook("an on_tool_error", () =>
      firstValue(onToolError, (hook) => hook(structuredClone(this.#plan.call), error, this.#ctx)),
    );
    if (!given) throw error;
    return given;
  }

  async #review(value: Json): Promise<CallValue> {
    const { afterTool = [] } = this.#setting.hooks ?? {};
    const reviewed = await this.#inHook("an after_tool", () =>
      chainValue(afterTool, value, (hook, result) => hook(structuredClone(this.#plan.call), result, this.#ctx)),
    );
    return reviewed ?? { kind: "value", value };
  }

  /** The result that a list of hooks gives, if it gives one. */
  async #inHook(which: string, work: () => Promise<unknown>): Promise<CallValue | undefined> {
    try {
      const value = await work();
      if (value === undefined) return undefined;
      const checked = validate({}, value);
      if (!checked.ok) throw new AdkError("tool", `a hook returned an invalid result: ${checked.problem}`);
      return { kind: "value", value: checked.value };
    } catch (error) {
      this.#hookFailed = true;
      throw asAdkError("agent", `${which} hook of "${this.#ctx.agentName}" failed`, error);
    }
  }
}

/** A result as an event holds it, which is always an object. */
export function responseOf(value: Json): JsonObject {
  return isRecord(value) ? value : { result: value };
}

function requireScopes(tool: Callee, held: readonly string[] | undefined): void {
  const missing = held && tool.scopes?.filter((scope) => !held.includes(scope));
  if (missing?.length) {
    throw new AdkError("tool", `${tool.name} needs the scope ${missing.join(", ")}, which this run does not hold`);
  }
}

/** Gives a copy of the arguments, with their defaults. */
function checkArguments(tool: Callee, args: JsonObject): Checked<Json> | Promise<Checked<Json>> {
  return (
    tool.validateArguments?.(args) ?? validate(tool.checksOwnArguments ? { type: "object" } : tool.parameters, args)
  );
}

/** Only a plain `false` lets a call through unasked. The predicate gets a copy, so it cannot change what runs. */
async function needsApproval(tool: Callee, args: JsonObject, ctx: ToolContext): Promise<boolean> {
  try {
    return (await tool.needsApproval?.(copyOfArguments(args), { ...ctx, toolName: tool.name })) !== false;
  } catch {
    return true;
  }
}
