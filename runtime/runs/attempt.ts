import { functionResponsesOf } from "../core/content.js";
import type { Event } from "../core/event.js";
import type { Mark } from "../core/run.js";
import type { SessionLog } from "../session/session-log.js";
import { Cancellation } from "../turn/cancellation.js";
import type { Durability } from "../turn/durability.js";
import type { EventSink } from "../turn/invocation.js";
import { interrupted } from "../turn/run-turn.js";

/** One process's work on a durable run, from taking its session until it ends, pauses or is given up. */
export class Attempt implements Durability {
  readonly cancellation = new Cancellation();
  isHandingOver = false;
  hasRun = false;
  /** Set while it runs the run. */
  live: { readonly runId: string; readonly log: SessionLog } | undefined;
  /** The pieces of the replies that are being streamed, by the id of the event that will complete each. */
  readonly pieces = new Map<string, Event[]>();
  readonly #marks = new Map<number, Mark>();
  readonly #afterResults = new Map<string, () => void>();
  #agentRuns = 0;
  #openCalls: ReadonlySet<string> = new Set();
  #doubts: ReadonlyMap<string, "running" | "unknown"> = new Map();
  #isGivenUp = false;
  #change: { readonly promise: Promise<void>; readonly tell: () => void } | undefined;

  /** No follower holds the run back, since each reads the log at its own pace. */
  readonly sink: EventSink = (event) => {
    if (!event.partial) return undefined;
    const earlier = this.pieces.get(event.id);
    if (earlier) earlier.push(event);
    else this.pieces.set(event.id, [event]);
    this.#tellChange();
    return undefined;
  };

  /** Resolves at the next event or piece, or when the attempt is over. */
  nextChange(): Promise<void> {
    if (this.#change) return this.#change.promise;
    let tell = (): void => {};
    const promise = new Promise<void>((resolve) => {
      tell = resolve;
    });
    this.#change = { promise, tell };
    return promise;
  }

  goLive(runId: string, log: SessionLog, doubts = this.#doubts): void {
    this.live = { runId, log };
    this.hasRun = true;
    this.#openCalls = new Set(log.openCalls.keys());
    this.#doubts = doubts;
  }

  end(): void {
    this.live = undefined;
    this.#tellChange();
  }

  /** Stops at once and stores no more, as a crash would. */
  giveUp(): void {
    // A cancellation that is under way is still recorded.
    this.#isGivenUp ||= !this.cancellation.cancelled;
    this.cancellation.cancel(interrupted());
  }

  begin(first: Omit<Mark, "run">): number {
    const run = ++this.#agentRuns;
    this.#marks.set(run, { run, ...first });
    return run;
  }

  mark(run: number, change: Pick<Mark, "at" | "spent">): void {
    this.#marks.set(run, { run, ...this.#marks.get(run), ...change });
  }

  wasOpen(callId: string): boolean {
    return this.#openCalls.has(callId);
  }

  doubtAbout(callId: string): "running" | "unknown" | undefined {
    return this.#doubts.get(callId);
  }

  afterResult(callId: string, callback: () => void): void {
    this.#afterResults.set(callId, callback);
  }

  prepare({ actions }: Event): void {
    if (this.#isGivenUp) throw interrupted();
    if (this.#marks.size > 0) actions.run = { ...actions.run, marks: [...this.#marks.values()] };
    this.#marks.clear();
  }

  committed({ id, content }: Event): void {
    this.pieces.delete(id);
    for (const result of functionResponsesOf(content)) {
      this.#afterResults.get(result.id)?.();
      this.#afterResults.delete(result.id);
    }
    this.#tellChange();
  }

  #tellChange(): void {
    this.#change?.tell();
    this.#change = undefined;
  }
}
