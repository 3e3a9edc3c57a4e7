import { type Page, type Pager, sharedPager } from "./pager.js";
import { PAGE_BYTES } from "./swap-file.js";

/** Bytes of any length, which may lie on disk. No method but `chunks` costs more than the bytes that it is asked for. */
export class PagedBytes {
  readonly #pager: Pager;
  /** A page that is missing or short stands for zeros, and all that lies past the size is zero. */
  #pages: (Page | undefined)[] = [];
  /** The places of the pages that are shared with the original. Such a page is copied before it changes. */
  #borrowed: readonly (Page["place"] | undefined)[] = [];
  #size = 0;

  constructor(pager: Pager = sharedPager) {
    this.#pager = pager;
  }

  static of(bytes: Uint8Array): PagedBytes {
    const paged = new PagedBytes();
    paged.write(0, bytes);
    return paged;
  }

  get size(): number {
    return this.#size;
  }

  /** The copy borrows this one's pages until it changes them, so this one must not change again. */
  copy(): PagedBytes {
    const copy = new PagedBytes(this.#pager);
    copy.#pages = [...this.#pages];
    copy.#borrowed = this.#pages.map((page) => page?.place);
    copy.#size = this.#size;
    return copy;
  }

  /** Gives fewer bytes at the end. The result is the caller's own. */
  read(position: number, length: number): Uint8Array {
    const bytes = new Uint8Array(Math.max(Math.min(length, this.#size - position), 0));
    for (const { index, start, end, offset } of spansOf(position, bytes.length)) {
      const page = this.#pages[index];
      if (page) bytes.set(this.#pager.read(page, start, end), offset);
    }
    return bytes;
  }

  /** All of the bytes, a page at a time. A chunk may be a view of its page, and is not to be changed. */
  *chunks(): Generator<Uint8Array> {
    for (const { index, end, offset } of spansOf(0, this.#size)) {
      const page = this.#pages[index];
      yield page && page.place.length >= end ? this.#pager.read(page, 0, end) : this.read(offset, end);
    }
  }

  write(position: number, bytes: Uint8Array): void {
    for (const { index, start, end, offset } of spansOf(position, bytes.length)) {
      this.#editable(index, end).set(bytes.subarray(offset, offset + end - start), start);
      this.#size = Math.max(this.#size, index * PAGE_BYTES + end);
    }
  }

  resize(size: number): void {
    if (size < this.#size) {
      const last = Math.floor(size / PAGE_BYTES);
      const kept = size % PAGE_BYTES;
      this.#pages.splice(kept > 0 ? last + 1 : last);
      const page = this.#pages[last];
      if (page) this.#pages[last] = this.#pager.create(this.#pager.read(page, 0, kept).slice());
    }
    this.#size = size;
  }

  #editable(index: number, length: number): Uint8Array {
    const old = this.#pages[index];
    const oldLength = old?.place.length ?? 0;
    if (old && oldLength >= length && old.place !== this.#borrowed[index]) return this.#pager.edit(old);
    // Doubling keeps many small appends cheap.
    const grown = length > oldLength ? Math.max(length, Math.min(2 * oldLength, PAGE_BYTES)) : oldLength;
    const bytes = new Uint8Array(grown);
    if (old) bytes.set(this.#pager.read(old, 0, oldLength));
    this.#pages[index] = this.#pager.create(bytes);
    return bytes;
  }
}

/** Cuts a range at the pages' edges. `start` and `end` lie within the page, and `offset` within the range. */
function* spansOf(position: number, length: number): Generator<Record<"index" | "start" | "end" | "offset", number>> {
  for (let offset = 0; offset < length; ) {
    const start = (position + offset) % PAGE_BYTES;
    const end = Math.min(start + length - offset, PAGE_BYTES);
    yield { index: Math.floor((position + offset) / PAGE_BYTES), start, end, offset };
    offset += end - start;
  }
}
