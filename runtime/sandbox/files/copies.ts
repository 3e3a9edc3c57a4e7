import { randomUUID } from "node:crypto";
import { TMP } from "../grants/mount-paths.js";
import type { Description, Descriptors } from "./descriptors.js";
import type { MemoryVolume } from "./memory-volume.js";
import { OPEN } from "./requests.js";
import type { OpenFile } from "./volume.js";

/** The most that one call's end keeps of copies and listings together. */
export const KEPT_BYTES = 16 * 2 ** 20;

/** Moves descriptors from the host's files to copies of them in /tmp, which have no name. */
export class Copies {
  room = KEPT_BYTES;
  readonly #descriptors: Descriptors;
  readonly #tmp: MemoryVolume;
  /** Each copy's inode, by the identity of its original. */
  readonly #inodes = new Map<string | undefined, number>();

  constructor(descriptors: Descriptors, tmp: MemoryVolume) {
    this.#descriptors = descriptors;
    this.#tmp = tmp;
  }

  /** It tells whether there was room, and throws if /tmp is full. */
  take(open: Description, file: OpenFile): boolean {
    const [identity, { size }] = [file.identity?.(), file.status()];
    if (!this.#inodes.has(identity)) {
      if (size > this.room) return false;
      this.#inodes.set(identity, this.#copy(file.read(0, size), open));
      this.room -= size;
    }
    const inode = this.#inodes.get(identity) as number;
    this.#descriptors.redirect(open, `${TMP}/${inode}`, inode);
    return true;
  }

  /** Gives the copy's inode. It lasts because `holder` has it open. */
  #copy(bytes: Uint8Array, holder: Description): number {
    const name = `/${randomUUID()}`;
    const copy = this.#tmp.open(name, OPEN.create);
    try {
      copy.write(0, bytes);
      this.#descriptors.redirect(holder, TMP + name, copy.status().inode);
      return holder.inode;
    } finally {
      this.#tmp.remove(name, false);
    }
  }
}
