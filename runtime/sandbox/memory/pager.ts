import { messageOf } from "../../core/error.js";
import { SwapFile } from "./swap-file.js";

/** How many pages are written to disk at once. */
const BATCH = 8;
const RETRY_MS = 1000;

/** Up to `PAGE_BYTES` bytes, in memory or on disk. Only its pager looks inside. It is freed once nothing refers to it. */
export interface Page {
  bytes: Uint8Array | undefined;
  readonly place: Place;
}

/** What the pager knows of a page, and still needs after the page is collected. */
interface Place {
  readonly length: number;
  slot: number | undefined;
  edits: number;
}

/** Keeps the most recently written pages in memory, up to a budget, and the others in a swap file. */
export class Pager {
  readonly #budgetBytes: number;
  readonly #swap = new SwapFile();
  /** The least recently written comes first. */
  readonly #inMemory = new Map<Place, WeakRef<Page>>();
  readonly #collected = new FinalizationRegistry<Place>((place) => {
    this.#leaveMemory(place);
    if (place.slot !== undefined) this.#swap.free(place.slot);
  });
  #memoryBytes = 0;
  #pagingOut: Promise<void> | undefined;
  /** When the disk last refused a page, unless it has taken one since. */
  #failedAt: number | undefined;

  constructor(budgetBytes: number) {
    this.#budgetBytes = budgetBytes;
  }

  get memoryBytes(): number {
    return this.#memoryBytes;
  }

  /** Whether the disk takes no more, and memory has made up for that as far as it may. Nothing large may grow then. */
  get isFull(): boolean {
    return this.#failedAt !== undefined && this.#memoryBytes > 2 * this.#budgetBytes;
  }

  /** The page takes the array as its own. */
  create(bytes: Uint8Array): Page {
    const page: Page = { bytes, place: { length: bytes.length, slot: undefined, edits: 0 } };
    this.#collected.register(page, page.place);
    this.#enterMemory(page);
    return page;
  }

  /** The result may be a view of the page, and is not to be changed. */
  read({ bytes, place }: Page, start: number, end: number): Uint8Array {
    const length = Math.max(Math.min(end, place.length) - start, 0);
    return bytes?.subarray(start, start + length) ?? this.#swap.read(place.slot as number, start, length);
  }

  /** The page's own bytes, which the caller may change until it next awaits. */
  edit(page: Page): Uint8Array {
    const { place } = page;
    page.bytes ??= this.read(page, 0, place.length);
    if (place.slot !== undefined) this.#swap.free(place.slot);
    place.slot = undefined;
    place.edits++;
    this.#enterMemory(page);
    return page.bytes;
  }

  /** Whoever has added pages waits for this before adding more. It is `undefined` while there is room. */
  makeRoom(): Promise<void> | undefined {
    if (this.#memoryBytes <= this.#budgetBytes) return undefined;
    if (this.#failedAt !== undefined && performance.now() - this.#failedAt < RETRY_MS) return undefined;
    this.#pagingOut ??= this.#pageOutOldest().finally(() => {
      this.#pagingOut = undefined;
    });
    return this.#pagingOut;
  }

  async #pageOutOldest(): Promise<void> {
    while (this.#memoryBytes > this.#budgetBytes) {
      const writes: Promise<void>[] = [];
      for (const [place, page] of this.#inMemory) {
        if (writes.push(this.#pageOut(place, page.deref())) === BATCH) break;
      }
      const failure = (await Promise.allSettled(writes)).find((write) => write.status === "rejected");
      if (failure && this.#failedAt === undefined) {
        process.emitWarning(`sandbox sessions cannot be moved from memory to disk: ${messageOf(failure.reason)}`);
      }
      this.#failedAt = failure && performance.now();
      if (failure) return;
    }
  }

  async #pageOut(place: Place, page: Page | undefined): Promise<void> {
    if (page?.bytes) {
      const { edits } = place;
      const slot = await this.#swap.put(page.bytes);
      if (place.edits !== edits) return this.#swap.free(slot);
      place.slot = slot;
      page.bytes = undefined;
    }
    this.#leaveMemory(place);
  }

  #enterMemory(page: Page): void {
    const reference = this.#inMemory.get(page.place) ?? new WeakRef(page);
    this.#leaveMemory(page.place);
    this.#inMemory.set(page.place, reference);
    this.#memoryBytes += page.place.length;
  }

  #leaveMemory(place: Place): void {
    if (this.#inMemory.delete(place)) this.#memoryBytes -= place.length;
  }
}

/** It holds every image and every `/tmp` of the process. */
export const sharedPager: Pager = new Pager(256 * 2 ** 20);
