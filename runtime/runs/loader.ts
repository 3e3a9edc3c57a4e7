import { AdkError } from "../core/error.js";
import type { RunQueue } from "../core/run.js";
import type { Cancellation } from "../turn/cancellation.js";
import type { SessionHolder } from "../turn/session-holder.js";
import type { DurableRuns } from "./durable-runs.js";

/** Loads the code of durable runs with a runner's first one. */
export class RunsLoader {
  loaded: DurableRuns | undefined;
  /** The callers who wait for a run, which may be another process's. */
  readonly waiting = new Set<Cancellation>();

  constructor(
    private readonly holder: SessionHolder,
    readonly queue: RunQueue | undefined,
  ) {}

  /** Runs `work` for a caller, whose waiting a hand-over ends. */
  async attend<T>(cancellation: Cancellation, work: (runs: DurableRuns) => Promise<T>): Promise<T> {
    this.waiting.add(cancellation);
    try {
      return await work(await this.load());
    } finally {
      this.waiting.delete(cancellation);
    }
  }

  async load(): Promise<DurableRuns> {
    if (this.loaded) return this.loaded;
    const { runs } = this.holder.store;
    if (!runs) throw new AdkError("config", 'this store has no "runs", which a durable run needs');
    const { DurableRuns } = await import("./durable-runs.js");
    this.loaded ??= new DurableRuns(this.holder, runs, this.queue);
    return this.loaded;
  }
}
