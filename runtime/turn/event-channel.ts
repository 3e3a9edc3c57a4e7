import type { Event } from "../core/event.js";

/** Carries a run's events to its reader. A sender waits until the reader has taken its event and asked for more. */
export class EventChannel {
  readonly #queue: { event: Event; taken: () => void }[] = [];
  /** For the sender of the event that the reader now holds. */
  #releaseSender: (() => void) | undefined;
  #wakeReader: (() => void) | undefined;
  #holdsBack = true;
  #closed = false;

  readonly send = (event: Event): Promise<void> =>
    new Promise((taken) => {
      this.#queue.push({ event, taken });
      if (!this.#holdsBack) taken();
      this.#wakeReader?.();
    });

  /** The next event, or `undefined` once the channel is closed and empty. */
  async next(): Promise<Event | undefined> {
    this.#releaseSender?.();
    while (this.#queue.length === 0 && !this.#closed) {
      await new Promise<void>((wake) => {
        this.#wakeReader = wake;
      });
    }
    const item = this.#queue.shift();
    this.#releaseSender = item?.taken;
    return item?.event;
  }

  /** Lets a cancelled run finish whether or not anyone still reads. */
  stopHoldingBack(): void {
    this.#holdsBack = false;
    this.#releaseSender?.();
    for (const { taken } of this.#queue) taken();
  }

  close(): void {
    this.#closed = true;
    this.#wakeReader?.();
  }
}
