import { sessionKeyText } from "../../core/store.js";
import { HttpError } from "../failure.js";
import type { Service } from "../service.js";

const SWEEP_MS = 5000;

/** Keeps a server's background runs going through restarts: its own, another replica's, and the store's. */
export class Background {
  readonly #service: Service;
  /** The sessions whose runs have been taken up here. */
  readonly #taken = new Set<string>();
  #timer: NodeJS.Timeout | undefined;

  constructor(service: Service) {
    this.#service = service;
  }

  readonly continueRuns = (): void => {
    if (this.#timer) return;
    this.#timer = setInterval(() => this.#sweep(), SWEEP_MS).unref();
    void this.#sweep();
  };

  readonly handOver = async (graceMs: number): Promise<void> => {
    clearInterval(this.#timer);
    this.#timer = undefined;
    await Promise.all(this.#service.runners().map(({ runs }) => runs.handOver(graceMs)));
  };

  /** Whatever fails here, as when the store is down or the slots are full, is tried again at the next sweep. */
  async #sweep(): Promise<void> {
    for (const runner of this.#service.runners()) {
      for (const run of await runner.runs.interrupted().catch(() => [])) {
        const session = sessionKeyText(run);
        if (!this.#timer || this.#taken.has(session)) continue;
        this.#taken.add(session);
        void this.#service.admission
          .continue(runner, run)
          .catch((error: unknown) => error instanceof HttpError || this.#service.onError(error, run.runId))
          .finally(() => this.#taken.delete(session));
      }
    }
  }
}
