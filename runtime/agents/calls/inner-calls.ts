import type { Agent } from "../../core/agent.js";
import type { FunctionCall } from "../../core/content.js";
import type { InnerCall, InnerOutcome, ToolContext } from "../../core/context.js";
import { AdkError } from "../../core/error.js";
import type { PendingCall } from "../../core/event.js";
import type { Position } from "../../core/position.js";
import { isAgent, type SandboxOutline } from "../../core/tool.js";
import { newCallId } from "../../session/new-event.js";
import { denied, NOT_RUN, type NoResult, STOPPED } from "../../session/unanswered.js";
import { agentTool } from "../../tools/agent-declaration.js";
import { type CallPlan, CallSteps, type CallValue, responseOf } from "../../tools/call-steps.js";
import { InnerFailure, planOf, runInnerSteps } from "../../tools/inner-call.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { Cancellation } from "../../turn/cancellation.js";
import type { Paused } from "../../turn/outcome.js";
import type { CallContext } from "../../turn/writing-context.js";
import { getOwn } from "../../values/json.js";
import { onAbort } from "../../values/on-abort.js";
import { runAsTool } from "./agent-tool.js";
import { InnerRecords } from "./inner-records.js";

/** An inner call that waits for approval, or an agent beneath which some do. */
export interface WaitingInner {
  readonly call: FunctionCall;
  readonly pending: readonly PendingCall[];
  readonly position?: Position;
}

/** The calls that one of a model's calls makes. They share its steering and attachments, and nothing else. */
export class InnerCalls {
  readonly records: InnerRecords;
  readonly #run: AgentRun;
  readonly #outer: ToolContext;
  readonly #enclosing: readonly SandboxOutline[];
  readonly #resume: Readonly<Record<string, Position>> | undefined;
  readonly #running = new Map<FunctionCall, CallContext>();
  readonly #waiting = new Map<string, WaitingInner>();
  readonly #agents = new Map<Promise<unknown>, Cancellation>();
  #isClosed = false;
  #onIdle: (() => void) | undefined;

  /** `resume` holds the agents that had paused, by the ids of their calls. */
  constructor(
    run: AgentRun,
    outer: ToolContext,
    sandbox?: SandboxOutline,
    resume?: Readonly<Record<string, Position>>,
  ) {
    this.records = new InnerRecords(run, outer.functionCallId);
    this.#run = run;
    this.#outer = outer;
    this.#enclosing = [...run.surroundings.enclosing, ...(sandbox ? [sandbox] : [])];
    this.#resume = resume;
  }

  async make(inner: InnerCall): Promise<InnerOutcome> {
    const { invocation } = this.#run;
    const { tool, name = tool.name, waited } = inner;
    const shown = waited === undefined ? undefined : getOwn(invocation.pending, waited);
    const call = { id: waited ?? newCallId(), name, args: shown?.args ?? inner.args };
    const approved = shown && invocation.log.confirmations.get(call.id);
    if (shown && approved === undefined) return this.#wait({ call, pending: [shown] });
    const refreshed = invocation.refreshSharedState();
    if (refreshed) await refreshed;
    if (this.#isClosed) throw new InnerFailure(NOT_RUN.message, NOT_RUN.failure);

    const { actions, attach, heldSession, callTool } = this.#outer;
    const own = { functionCallId: call.id, signal: inner.signal, actions, attach, heldSession, callTool };
    const ctx = Object.assign(this.#run.newContext(), own);
    this.#running.set(call, ctx);
    this.records.note(call, { status: "running", onlyReads: !isAgent(tool) && tool.onlyReads });
    try {
      if (approved === false) {
        const { message, failure } = denied(invocation.log.denialReasons.get(call.id));
        throw new InnerFailure(message, failure);
      }
      // The log must hold an approved call before it runs, and an agent's call before the agent's events.
      if (approved || isAgent(tool) || this.records.isBatchFull) await this.records.publish();
      const outcome = await runInnerSteps(
        new CallSteps(Object.assign(this.#plan(inner, call, ctx), { approved }), ctx, this.#run),
      );
      if (outcome.kind === "value") {
        this.#end(call, { status: "ended", response: responseOf(outcome.value) });
        return outcome;
      }
      if (!this.#end(call, { status: "waiting" })) throw new InnerFailure(NOT_RUN.message, NOT_RUN.failure);
      if (outcome.kind === "paused") return this.#wait({ call, ...outcome });
      return this.#wait({ call, pending: [{ ...call, args: outcome.args, agent: this.#run.agentName }] });
    } catch (error) {
      const failed = error instanceof InnerFailure ? error : NOT_RUN;
      // A handler that heeds its signal throws, though its request may have been sent.
      this.#fail(call, failed.failure === "threw" && inner.signal.aborted ? STOPPED : failed);
      throw error;
    }
  }

  /** Resolves once no call is running. */
  async idle(): Promise<void> {
    if (this.#running.size > 0) await new Promise<void>((resolve) => (this.#onIdle = resolve));
  }

  /** Ends every call but those in `kept`, which go on after a pause. No event of theirs follows once it resolves. */
  async close(kept: readonly string[] = []): Promise<WaitingInner[]> {
    this.#isClosed = true;
    for (const agent of this.#agents.values()) agent.cancel(new AdkError("tool", "the call that made it has ended"));
    await Promise.allSettled(this.#agents.keys());
    for (const call of this.#running.keys()) this.#fail(call, STOPPED);
    const keptIds = new Set(kept);
    for (const record of this.records.all()) {
      if (record.status !== "waiting" || keptIds.has(record.id)) continue;
      const { message, failure } = this.#run.invocation.log.whyNoResult(record.id, NOT_RUN);
      this.records.note(record, { status: "ended", response: { error: message }, failure });
    }
    this.records.hold();
    return kept.flatMap((id) => this.#waiting.get(id) ?? []);
  }

  #plan(inner: InnerCall, call: FunctionCall, ctx: CallContext): CallPlan<Paused> {
    const { tool } = inner;
    if (!isAgent(tool)) return planOf(tool, call, ctx, inner);
    const position = getOwn(this.#resume, call.id);
    const execute = (): Promise<CallValue | Paused> => this.#runAgent(tool, call, position, ctx.signal);
    return { call, tool: agentTool(tool), resumed: position !== undefined, execute };
  }

  async #runAgent(
    agent: Agent,
    call: FunctionCall,
    at: Position | undefined,
    own: AbortSignal,
  ): Promise<CallValue | Paused> {
    const cancellation = new Cancellation();
    const signal = AbortSignal.any([own, this.#outer.signal]);
    signal.throwIfAborted();
    if (this.#isClosed) throw new AdkError("tool", NOT_RUN.message);
    const stopWatching = onAbort(signal, () => cancellation.cancel(signal.reason));
    const child = runAsTool(this.#run, agent, call, at, {
      cancellation,
      enclosing: this.#enclosing,
      cannotHandOver: true,
    });
    this.#agents.set(child, cancellation);
    try {
      return await child;
    } finally {
      stopWatching();
      this.#agents.delete(child);
    }
  }

  #wait(waiting: WaitingInner): InnerOutcome {
    this.#waiting.set(waiting.call.id, waiting);
    return { kind: "waiting", id: waiting.call.id };
  }

  #fail(call: FunctionCall, { message, failure }: NoResult): void {
    this.#end(call, { status: "ended", response: { error: message }, failure });
  }

  /** It tells whether the call was still running, as one that `close` has ended is not. */
  #end(call: FunctionCall, progress: Parameters<InnerRecords["note"]>[1]): boolean {
    const ctx = this.#running.get(call);
    ctx?.state.close();
    if (ctx) this.records.note(call, progress, ctx);
    this.#running.delete(call);
    if (this.#running.size === 0) this.#onIdle?.();
    return ctx !== undefined;
  }
}
