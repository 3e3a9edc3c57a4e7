import { availableParallelism } from "node:os";
import { FairQueue } from "../../../scheduling/fair-queue.js";
import { memoryCapFor, suits, type WorkerNeed } from "./worker-need.js";
import { WorkerProcess } from "./worker-process.js";

const CORES = availableParallelism();
/** Calls that sleep, spin or wait on the host hold their workers, and the pool then grows. Any user may fill these. */
const SHARED_WORKERS = Math.max(16, 4 * CORES);
/** What idle workers may hold for sessions, all together. The one that was used last is kept whatever it holds. */
const IDLE_HELD_BYTES = 640 * 2 ** 20;
/** While busy workers hold more than this for sessions, a user who has a call running cannot start another. */
const BUSY_HELD_BYTES = 2 ** 30;
/** How long the queue may stand still before the pool grows past one worker for each core. */
const PATIENCE_MS = 200;
const IDLE_MS = 30_000;
/** After this many calls in a row have each waited for a reset, a second worker lets the two overlap. */
const HURRIED_CALLS = 50;
/** A worker that was released less than this long ago is still resetting. */
const RESET_MS = 1;

interface Waiter {
  readonly need: WorkerNeed;
  readonly user: string;
  resolve(worker: WorkerProcess): void;
  reject(error: unknown): void;
}

/** Workers hold no grants and no session of their own, so every sandbox in the process shares them. */
class Pool {
  readonly #workers = new Set<WorkerProcess>();
  /** Longest idle first. */
  readonly #idle = new Map<WorkerProcess, number>();
  readonly #starting = new Set<WorkerProcess>();
  readonly #waiters = new FairQueue<Waiter>(SHARED_WORKERS);
  /** The user for whom each busy worker runs. */
  readonly #busy = new Map<WorkerProcess, string>();
  #engines = 0;
  #hurriedCalls = 0;
  #patience: NodeJS.Timeout | undefined;
  #trimming: NodeJS.Timeout | undefined;

  join(): void {
    if (this.#engines++ === 0) this.#trimming = setInterval(() => this.#trim(), IDLE_MS).unref();
  }

  /** When the last engine leaves, the workers end. */
  async leave(): Promise<void> {
    if (--this.#engines > 0) return;
    clearInterval(this.#trimming);
    const ending = [...this.#workers];
    for (const worker of ending) {
      this.#retire(worker);
      worker.keepHostAlive(true);
    }
    await Promise.all(ending.map((worker) => worker.exited));
  }

  warm(need: WorkerNeed): void {
    if (![...this.#workers].some((worker) => suits(worker, need))) this.#start(need);
  }

  /** The worker is the caller's until `release`. */
  acquire(need: WorkerNeed, user: string, signal: AbortSignal): Promise<WorkerProcess> {
    signal.throwIfAborted();
    const free = this.#waiters.mayStart(user) && this.#hasMemoryFor(user) && this.#takeIdle(need, user);
    if (free) return Promise.resolve(free);
    let abandon: () => void;
    return new Promise<WorkerProcess>((resolve, reject) => {
      const waiter = { need, user, resolve, reject };
      abandon = () => {
        this.#waiters.delete(waiter);
        reject(signal.reason);
        this.#dispatch();
      };
      signal.addEventListener("abort", abandon);
      this.#waiters.add(waiter);
      this.#dispatch();
    }).finally(() => signal.removeEventListener("abort", abandon));
  }

  release(worker: WorkerProcess): void {
    const user = this.#busy.get(worker);
    if (user !== undefined) this.#waiters.ended(user);
    this.#busy.delete(worker);
    if (worker.alive) {
      worker.keepHostAlive(false);
      this.#idle.set(worker, performance.now());
      this.#shedIdleMemory(worker);
    } else {
      this.#retire(worker);
    }
    this.#dispatch();
  }

  /** Gives idle workers to waiters, and starts a worker for each other waiter while there are fewer than `size`. */
  #dispatch(size = CORES): void {
    const coming = [...this.#starting];
    for (const waiter of this.#waiters.next()) {
      if (!this.#hasMemoryFor(waiter.user)) break;
      const worker = this.#takeIdle(waiter.need, waiter.user);
      if (worker) {
        this.#waiters.delete(waiter);
        this.#patience?.refresh();
        waiter.resolve(worker);
        continue;
      }
      const promised = coming.findIndex((starting) => suits(starting, waiter.need));
      if (promised >= 0) coming.splice(promised, 1);
      else if (!this.#startFor(waiter, size)) break;
    }
    if (!this.#waiters.isEmpty) {
      // This timer also keeps the host alive while calls wait.
      this.#patience ??= setInterval(() => this.#grow(), PATIENCE_MS);
    } else {
      clearInterval(this.#patience);
      this.#patience = undefined;
    }
  }

  #hasMemoryFor(user: string): boolean {
    if (!this.#waiters.isRunning(user)) return true;
    return [...this.#busy.keys()].reduce((total, { heldBytes }) => total + heldBytes, 0) <= BUSY_HELD_BYTES;
  }

  #grow(): void {
    if (this.#starting.size === 0) this.#dispatch(this.#workers.size + CORES);
  }

  #startFor(waiter: Waiter, size: number): boolean {
    // Idle workers with another memory cap or base use no core, so they are replaced only when the pool is full.
    if (this.#workers.size - this.#idle.size >= size) return false;
    const [unsuited] = this.#idle.keys();
    if (unsuited && this.#workers.size >= SHARED_WORKERS) this.#retire(unsuited);
    try {
      this.#start(waiter.need);
    } catch (error) {
      this.#waiters.delete(waiter);
      waiter.reject(error);
    }
    return true;
  }

  #start(need: WorkerNeed): void {
    const worker = new WorkerProcess(memoryCapFor(need), need.base);
    this.#workers.add(worker);
    this.#starting.add(worker);
    worker.ready.then(
      () => {
        this.#starting.delete(worker);
        this.release(worker);
        void worker.exited.then(() => this.release(worker));
      },
      (error: unknown) => {
        // Each failure to start fails one call, so that a broken installation does not start workers for ever.
        const waiter = [...this.#waiters.next()].find((candidate) => suits(worker, candidate.need));
        if (waiter && this.#workers.has(worker)) {
          this.#waiters.delete(waiter);
          waiter.reject(error);
        }
        this.release(worker);
      },
    );
  }

  #takeIdle(need: WorkerNeed, user: string): WorkerProcess | undefined {
    const suited = [...this.#idle.keys()].filter((worker) => worker.alive && suits(worker, need));
    // Of the most recent, the one idle longest has had time to reset. Workers beyond those are left to be trimmed.
    const recent = suited.slice(-CORES);
    const worker =
      suited.find((candidate) => need.image && candidate.resident?.deref() === need.image) ??
      recent.find((candidate) => !candidate.resident) ??
      recent[0];
    if (!worker) return undefined;
    const resetting = !worker.resident && performance.now() - (this.#idle.get(worker) ?? 0) < RESET_MS;
    this.#hurriedCalls = resetting ? this.#hurriedCalls + 1 : 0;
    if (this.#hurriedCalls === HURRIED_CALLS) this.#startPartner(need);
    this.#idle.delete(worker);
    this.#busy.set(worker, user);
    this.#waiters.started(user);
    worker.keepHostAlive(true);
    return worker;
  }

  #startPartner(need: WorkerNeed): void {
    const suited = [...this.#workers].filter((worker) => suits(worker, need));
    if (suited.length > 1 || CORES === 1 || this.#workers.size >= SHARED_WORKERS) return;
    try {
      this.#start(need);
    } catch {
      // The calls go on with the one worker.
    }
  }

  /** A process gives its memory back for certain only by ending. */
  #shedIdleMemory(latest: WorkerProcess): void {
    let heldBytes = 0;
    for (const worker of [...this.#idle.keys()].reverse()) {
      if (worker !== latest && heldBytes + worker.heldBytes > IDLE_HELD_BYTES) this.#retire(worker);
      else heldBytes += worker.heldBytes;
    }
  }

  #trim(): void {
    for (const [worker, since] of this.#idle) {
      if (this.#workers.size > 1 && performance.now() - since >= IDLE_MS) this.#retire(worker);
    }
  }

  #retire(worker: WorkerProcess): void {
    worker.kill();
    for (const group of [this.#workers, this.#idle, this.#starting]) group.delete(worker);
  }
}

export const sharedPool = new Pool();
