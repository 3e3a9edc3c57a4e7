import type { FunctionCall, FunctionResponse, Part } from "../../core/content.js";
import type { InnerCall, ToolContext } from "../../core/context.js";
import { AdkError } from "../../core/error.js";
import type { CallFailure, PendingCall } from "../../core/event.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { Position, PositionOf } from "../../core/position.js";
import type { Tool } from "../../core/tool.js";
import { checkPart } from "../../session/check-parts.js";
import { emptyActions } from "../../session/new-event.js";
import { denied, LOST, NOT_RUN, type NoResult, STOPPED } from "../../session/unanswered.js";
import { type CallPlan, CallSteps, type CallValue, type NeedsApproval, responseOf } from "../../tools/call-steps.js";
import { executeTool } from "../../tools/execute.js";
import type { AgentRun } from "../../turn/agent-run.js";
import type { Paused } from "../../turn/outcome.js";
import { resumeAs } from "../../turn/resume.js";
import { type CallContext, flushWrites, hasWrites } from "../../turn/writing-context.js";
import { getOwn } from "../../values/json.js";
import { repair } from "../../values/schema/repair.js";
import { runAsTool } from "./agent-tool.js";
import { PausableCall } from "./code-call.js";
import { InnerCalls } from "./inner-calls.js";
import type { InnerRecords } from "./inner-records.js";
import type { Offer } from "./toolbox.js";

/** How long a cancelled run still waits for a call that is under way, so that the log can hold its real result. */
const CANCEL_GRACE_MS = 2000;

/** The tools that a call may name. */
interface Callable extends Pick<Offer, "tools"> {
  /** Set where no model would hear of a denial, so that the `on_tool_error` hooks do. */
  readonly isDenialAnError?: boolean;
}

export interface FinishedCall {
  readonly kind: "finished";
  readonly result: FunctionResponse;
  /** What the tool or a hook gave, unless the call failed. */
  readonly value: Json | undefined;
  readonly failure?: CallFailure;
  /** Set when it made inner calls. */
  readonly inner: InnerRecords | undefined;
  readonly context: CallContext;
  readonly attachments: readonly Part[];
  /** A long-running tool started its work. */
  readonly stillRunning: boolean;
  /** How long it took. Set when it was one of several, whose results may share an event. */
  readonly seconds?: number;
}

/** A call that waits for approval, or an agent tool or code within which one does. */
export interface WaitingCall {
  readonly kind: "waiting";
  readonly id: string;
  readonly pending: readonly PendingCall[];
  readonly position?: Position;
}

export type CallResult = FinishedCall | WaitingCall;

/** Runs one call that is in the log. Whatever fails becomes an error result. */
export function runCall(
  run: AgentRun,
  offer: Callable,
  asked: FunctionCall,
  resume: Position | undefined,
): CallResult | Promise<CallResult> {
  const { log, pending } = run.invocation;
  const shown = getOwn(pending, asked.id);
  const approved = shown && log.confirmations.get(asked.id);
  if (shown && approved === undefined) return { kind: "waiting", id: asked.id, pending: [shown] };
  const unanswered = resume?.kind === "code" && stillPending(run, resume);
  if (unanswered) return { kind: "waiting", id: asked.id, pending: unanswered, position: resume };
  if (approved !== false && isLost(run, offer, asked))
    return new ToolCall(run, offer, asked, undefined).fail(log.whyNoResult(asked.id, LOST));
  const call = new ToolCall(run, offer, shown ? { id: shown.id, name: shown.name, args: shown.args } : asked, resume);
  return approved === false && !offer.isDenialAnError
    ? call.fail(denied(log.denialReasons.get(asked.id)))
    : call.run(approved);
}

/** Whether a crash has left it unknown what became of this call, and it may not run again. An agent just goes on. */
function isLost({ invocation }: AgentRun, { tools }: Callable, { id, name }: FunctionCall): boolean {
  const doubt = invocation.durability?.doubtAbout(id);
  if (!doubt) return false;
  const tool = tools.get(name);
  if (tool && (!("execute" in tool) || tool.idempotent)) return false;
  return doubt === "running" || !tool?.needsApproval;
}

/** The calls for which code waits, if none of them has been answered, so that resuming it would change nothing. */
function stillPending({ invocation }: AgentRun, { pending: ids }: PositionOf<"code">): PendingCall[] | undefined {
  if (ids.length === 0 || ids.some((id) => invocation.log.confirmations.has(id))) return undefined;
  return ids.flatMap((id) => getOwn(invocation.pending, id) ?? []);
}

class ToolCall {
  readonly #run: AgentRun;
  readonly #offer: Callable;
  readonly #call: FunctionCall;
  readonly #context: CallContext;
  readonly #resume: Position | undefined;
  readonly #attachments: Part[];
  /** The run of an agent that is called as a tool. */
  #child: Promise<unknown> | undefined;
  #stillRunning = false;
  #innerCalls: InnerCalls | undefined;

  constructor(run: AgentRun, offer: Callable, call: FunctionCall, resume: Position | undefined) {
    const code = resume?.kind === "code" ? resume : undefined;
    this.#run = run;
    this.#offer = offer;
    this.#call = call;
    this.#resume = resume;
    this.#attachments = code ? [...code.attachments] : [];
    this.#context = Object.assign(run.newContext(), {
      functionCallId: call.id,
      actions: { ...code?.steering },
      attach: (part: Part): void => void this.#attachments.push(checkPart(part, "tool")),
      heldSession: run.invocation.heldSession,
      callTool: (inner: InnerCall) => this.#inner().make(inner),
    });
    if (code?.hasRun) this.#inner();
  }

  async run(approved: boolean | undefined): Promise<CallResult> {
    const { cancellation } = this.#run.surroundings;
    const steps = new CallSteps(this.#plan(approved), this.#context, this.#run);
    const work = steps.run();
    try {
      const outcome = await cancellation.race(work, () => (steps.started ? CANCEL_GRACE_MS : 0));
      if (outcome.kind !== "value") return this.#wait(outcome);
      if (this.#innerCalls) await this.#innerCalls.close();
      this.#checkTransfer();
      return this.#finish(responseOf(outcome.value), outcome.value);
    } catch (error) {
      // The agent beneath a call writes events, which must all come before the call's result.
      await this.#child?.catch(() => {});
      await this.#innerCalls?.close();
      steps.abandon(error);
      if (cancellation.cancelled) return this.fail(steps.started ? STOPPED : NOT_RUN);
      const { message, failure } = steps.explain(error);
      const hasEffects = this.#child && this.#run.invocation.log.hasEffectsBeneath(this.#call.id);
      return this.fail({ message: hasEffects ? `${message}; its own calls may have taken effect` : message, failure });
    }
  }

  fail({ message, failure }: NoResult): FinishedCall {
    for (const key of ["transferToAgent", "escalate", "skipSummarization"] as const) delete this.#context.actions[key];
    const made = this.#innerCalls?.records.all();
    const error = made?.length ? `${message}. ${this.#run.invocation.log.accountOf(made)}` : message;
    return { ...this.#finish({ error }), failure, attachments: [], stillRunning: false };
  }

  #plan(approved: boolean | undefined): CallPlan<Paused> {
    const [asked, resume] = [this.#call, this.#resume];
    const tool = this.#offer.tools.get(asked.name);
    const repaired = tool ? (repair(tool.parameters, asked.args) as JsonObject) : asked.args;
    const call = repaired === asked.args ? asked : { ...asked, args: repaired };
    const problem = tool ? malformation(call) : noSuchTool(call, this.#offer);
    return {
      call,
      tool,
      problem: approved === false ? denied(this.#run.invocation.log.denialReasons.get(call.id)).message : problem,
      approved,
      resumed: resume !== undefined,
      execute: (args) => {
        if (!tool || "execute" in tool) return this.#execute(tool as Tool, args);
        const child = runAsTool(this.#run, tool.agent, { ...call, args }, resume);
        this.#child = child;
        return child;
      },
    };
  }

  #execute(tool: Tool, args: JsonObject): Promise<CallValue | Paused> {
    const { spans, invocation } = this.#run;
    const { id } = this.#call;
    const resume = resumeAs("code", this.#resume);
    const codeCall = tool.sandbox && new PausableCall(this.#run, this.#context, tool.name, resume, () => this.#inner());
    const ctx = codeCall ? { ...this.#context, codeCall } : this.#context;
    const execute = async (bound: ToolContext): Promise<CallValue | Paused> => {
      if (invocation.durability && (tool.needsApproval || invocation.durability.wasOpen(id))) {
        await this.#run.emit({ actions: { run: { running: id } } });
        bound.signal.throwIfAborted();
      }
      let value: Json;
      try {
        value = await executeTool(tool, args, bound);
      } catch (error) {
        // Cancelled code stops at once, so the calls that it has under way get the rest of its `CANCEL_GRACE_MS`.
        if (this.#run.surroundings.cancellation.cancelled) await this.#innerCalls?.idle();
        throw error;
      }
      if (codeCall?.hasPaused) return codeCall.outcome(this.#attachments);
      this.#stillRunning = tool.longRunning ?? false;
      return { kind: "value", value };
    };
    return spans ? spans.execution(tool, ctx, execute) : execute(ctx);
  }

  #inner(): InnerCalls {
    if (this.#innerCalls) return this.#innerCalls;
    const tool = this.#offer.tools.get(this.#call.name);
    const paused = this.#resume?.kind === "code" ? this.#resume.inner : undefined;
    this.#innerCalls = new InnerCalls(
      this.#run,
      this.#context,
      tool && "sandbox" in tool ? tool.sandbox : undefined,
      paused,
    );
    return this.#innerCalls;
  }

  /** A handler can transfer only where the agent's model could. */
  #checkTransfer(): void {
    const target = this.#context.actions.transferToAgent;
    if (target !== undefined && !this.#run.agent.transferTargets?.some(({ name }) => name === target)) {
      throw new AdkError("tool", `"${this.#run.agentName}" cannot transfer to ${JSON.stringify(target)}`);
    }
  }

  #finish(response: JsonObject, value?: Json): FinishedCall {
    const context = this.#context;
    context.state.close();
    const result = { id: this.#call.id, name: this.#call.name, response };
    return {
      kind: "finished",
      result,
      value,
      context,
      attachments: this.#attachments,
      stillRunning: this.#stillRunning,
      inner: this.#innerCalls?.records,
    };
  }

  /** What hooks and inner calls did before the pause is kept, though the call has no result to carry it. */
  async #wait(outcome: NeedsApproval | Paused): Promise<WaitingCall> {
    this.#context.state.close();
    const actions = emptyActions();
    this.#innerCalls?.records.flushInto(actions);
    if (actions.innerCalls || hasWrites(this.#context)) {
      flushWrites(this.#context, actions);
      await this.#run.emit({ actions });
    }
    const { id, name } = this.#call;
    return outcome.kind === "paused"
      ? { kind: "waiting", id, pending: outcome.pending, position: outcome.position }
      : { kind: "waiting", id, pending: [{ id, name, args: outcome.args, agent: this.#run.agentName }] };
  }
}

function noSuchTool({ name }: FunctionCall, { tools }: Callable): string {
  return `there is no tool ${JSON.stringify(name)} (the tools are: ${[...tools.keys()].join(", ") || "none"})`;
}

function malformation({ name, malformedArgs }: FunctionCall): string | undefined {
  if (malformedArgs === undefined) return undefined;
  return `the arguments for ${name} are not a JSON object: ${malformedArgs.slice(0, 200)}`;
}
