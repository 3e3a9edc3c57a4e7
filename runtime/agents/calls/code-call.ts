import type { Part } from "../../core/content.js";
import type { CodeCall, ToolContext } from "../../core/context.js";
import type { Position, PositionOf } from "../../core/position.js";
import type { SandboxOutline } from "../../core/tool.js";
import { slotOf } from "../../session/paused-code.js";
import type { AgentRun } from "../../turn/agent-run.js";
import type { Paused } from "../../turn/outcome.js";
import type { InnerCalls } from "./inner-calls.js";

/** One call of a sandbox, which may pause in the middle of its code. */
export class PausableCall implements CodeCall {
  readonly slot: string;
  readonly enclosing: readonly SandboxOutline[];
  readonly #run: AgentRun;
  readonly #outer: ToolContext;
  readonly #sandbox: string;
  readonly #hasRun: boolean;
  readonly #innerCalls: () => InnerCalls;
  #waiting: readonly string[] | undefined;

  constructor(
    run: AgentRun,
    outer: ToolContext,
    sandbox: string,
    resume: PositionOf<"code"> | undefined,
    innerCalls: () => InnerCalls,
  ) {
    this.slot = slotOf(outer.functionCallId);
    this.enclosing = run.surroundings.enclosing;
    this.#run = run;
    this.#outer = outer;
    this.#sandbox = sandbox;
    this.#hasRun = resume?.hasRun ?? false;
    this.#innerCalls = innerCalls;
  }

  takeUp(): boolean {
    this.#run.invocation.pausedCode.takeUp(this.#outer.functionCallId);
    return this.#hasRun;
  }

  hasPausedSibling(): boolean {
    return this.#run.invocation.pausedCode.waitsIn(this.#sandbox);
  }

  pause(waiting: readonly string[]): void {
    this.#waiting = waiting;
    if (waiting.length > 0) this.#run.invocation.pausedCode.add(this.#outer.functionCallId, this.#sandbox);
  }

  mayHaveActed(): boolean {
    return this.#innerCalls()
      .records.all()
      .some(({ onlyReads, failure }) => !onlyReads && failure !== "not_run");
  }

  account(): string {
    return this.#run.invocation.log.accountOf(this.#innerCalls().records.all());
  }

  get hasPaused(): boolean {
    return this.#waiting !== undefined;
  }

  /** Ends the inner calls that do not wait, and gives the position of the paused call. */
  async outcome(attachments: readonly Part[]): Promise<Paused> {
    const waiting = await this.#innerCalls().close(this.#waiting);
    const pending = waiting.flatMap((one) => one.pending);
    const inner: Record<string, Position> = {};
    for (const { call, position } of waiting) if (position) inner[call.id] = position;
    const position: Position = {
      kind: "code",
      agent: this.#run.agentName,
      sandbox: this.#sandbox,
      hasRun: waiting.length > 0,
      pending: pending.map(({ id }) => id),
      steering: { ...this.#outer.actions },
      attachments,
      inner,
    };
    return { kind: "paused", pending, position };
  }
}
