import type { Locals } from "../core/context.js";
import type { RunKey } from "../core/run.js";
import { type RunStore, type SessionKey, sessionKeyText } from "../core/store.js";
import { cancelled } from "../turn/cancelled.js";
import type { Held, SessionHolder } from "../turn/session-holder.js";
import { Attempt } from "./attempt.js";

const CANCEL_POLL_MS = 500;

/** The attempts of one runner: those that run a run, and those that wait for their session. */
export class Attempts {
  readonly #holder: SessionHolder;
  readonly #store: RunStore;
  /** By the text of the session's key. Each promise resolves when its attempt is over. */
  readonly #bySession = new Map<string, Map<Attempt, Promise<unknown>>>();
  #poll: NodeJS.Timeout | undefined;

  constructor(holder: SessionHolder, store: RunStore) {
    this.#holder = holder;
    this.#store = store;
  }

  begin<T>(
    key: SessionKey,
    locals: Locals,
    work: (held: Held, attempt: Attempt) => Promise<T>,
  ): { attempt: Attempt; done: Promise<T> } {
    const [attempt, keyText] = [new Attempt(), sessionKeyText(key)];
    const others = this.#bySession.get(keyText) ?? new Map<Attempt, Promise<unknown>>();
    const done = this.#holder
      .hold(key, locals, attempt.cancellation, (held) => work(held, attempt).finally(() => attempt.end()))
      .finally(() => {
        others.delete(attempt);
        if (others.size === 0) this.#bySession.delete(keyText);
      });
    this.#bySession.set(
      keyText,
      others.set(
        attempt,
        done.catch(() => {}),
      ),
    );
    this.#poll ??= setTimeout(() => this.#lookForCancels(), CANCEL_POLL_MS).unref();
    return { attempt, done };
  }

  running(key: RunKey): Attempt | undefined {
    for (const attempt of this.#bySession.get(sessionKeyText(key))?.keys() ?? [])
      if (attempt.live?.runId === key.runId) return attempt;
    return undefined;
  }

  /** For each attempt on this session, a promise that resolves when it is over. */
  overIn(key: SessionKey): Promise<unknown>[] {
    return [...(this.#bySession.get(sessionKeyText(key))?.values() ?? [])];
  }

  cancel(key: RunKey): void {
    this.running(key)?.cancellation.cancel(cancelledById());
  }

  /** Each stops at its next event. One that has not stopped after `graceMs` is given up. */
  async handOver(graceMs: number): Promise<void> {
    const all = [...this.#bySession.values()].flatMap((attempts) => [...attempts]);
    const giveUp = (): void => {
      for (const [attempt] of all) attempt.giveUp();
    };
    for (const [attempt] of all) {
      attempt.isHandingOver = true;
      if (!attempt.live || graceMs === 0) attempt.giveUp();
    }
    const timer = setTimeout(giveUp, graceMs);
    await Promise.all(all.map(([, over]) => over));
    clearTimeout(timer);
  }

  /** One query finds what any process has cancelled, however many runs there are. If it fails, the next may not. */
  async #lookForCancels(): Promise<void> {
    if (this.#bySession.size > 0) for (const run of await this.#store.cancelled().catch(() => [])) this.cancel(run);
    if (this.#bySession.size > 0) this.#poll?.refresh();
    else this.#poll = undefined;
  }
}

export function cancelledById(): Error {
  return cancelled("it was asked to stop", { code: "cancelled" });
}
