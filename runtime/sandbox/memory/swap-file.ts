import { randomUUID } from "node:crypto";
import { ftruncate, openSync, readSync, unlinkSync, write } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export const PAGE_BYTES = 2 ** 18;

/** Slots on disk for one page each. The file has no name, so nothing else can open it, and it ends with the process. */
export class SwapFile {
  #descriptor: number | undefined;
  #slots = 0;
  #free: number[] = [];
  #emptying: Promise<unknown> | undefined;

  /** Gives the slot that now holds the bytes. */
  async put(bytes: Uint8Array): Promise<number> {
    const descriptor = this.#open();
    const slot = this.#free.pop() ?? this.#slots++;
    try {
      await this.#emptying;
      const { bytesWritten } = await promisify(write)(descriptor, bytes, 0, bytes.length, slot * PAGE_BYTES);
      if (bytesWritten < bytes.length) throw new Error("the disk is full");
      return slot;
    } catch (error) {
      this.free(slot);
      throw error;
    }
  }

  read(slot: number, start: number, length: number): Uint8Array {
    const bytes = new Uint8Array(length);
    readSync(this.#open(), bytes, 0, length, slot * PAGE_BYTES + start);
    return bytes;
  }

  /** The disk gets its space back once every slot is free. */
  free(slot: number): void {
    if (this.#free.push(slot) < this.#slots) return;
    this.#free = [];
    this.#slots = 0;
    this.#emptying = Promise.allSettled([promisify(ftruncate)(this.#open(), 0)]);
  }

  #open(): number {
    if (this.#descriptor === undefined) {
      const path = join(tmpdir(), `adk-gen-${randomUUID()}.swap`);
      this.#descriptor = openSync(path, "wx+", 0o600);
      unlinkSync(path);
    }
    return this.#descriptor;
  }
}
