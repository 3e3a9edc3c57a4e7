import type { Access } from "../access/access.js";

/** A session is in memory while it is sent, so each end user reads one at a time, and waits only for their own reads. */
export class ReadQueue {
  /** For each end user who is reading, the end of the last read in line. */
  readonly #lastReads = new Map<string, Promise<void>>();

  /** Waits for an end user's earlier read to end, and resolves to the function that ends this one. */
  async take({ caller }: Access): Promise<() => void> {
    let release = (): void => {};
    if (!caller) return release;
    const { userId } = caller;
    const earlier = this.#lastReads.get(userId);
    const mine = new Promise<void>((ended) => {
      release = ended;
    }).then(() => {
      if (this.#lastReads.get(userId) === mine) this.#lastReads.delete(userId);
    });
    this.#lastReads.set(userId, mine);
    await earlier;
    return release;
  }
}
