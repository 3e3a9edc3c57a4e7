import { unlessFailing } from "../../values/unless-failing.js";
import { type Frame, NO_BYTES } from "../engines/frame.js";
import { errnoError } from "./errno.js";
import type { FileSystem, Opened } from "./file-system.js";
import { Forecast, type Guess } from "./forecast.js";
import {
  AHEAD,
  type DeviceStatus,
  FILE_TYPE,
  type FolderEntry,
  OPEN,
  type OpenReply,
  type Preview,
} from "./requests.js";
import { isFolder, type OpenFile, opensToChange } from "./volume.js";

/** The longest that one request spends on files that the code has not asked for yet. */
const SLICE_MS = 2;

/** The answer to an `open`, while it is put together. */
interface Reply {
  readonly previews: Preview[];
  readonly folders: [string, DeviceStatus][];
  byteCount: number;
}

/**
 * Shows a worker a file that the code opens for reading, and those that it may open next. They have no descriptors, but
 * stay open until `close`, so the one that the code keeps is the one that it saw, whatever has become of its name.
 */
export class Showing {
  readonly #files: FileSystem;
  readonly #forecast = new Forecast();
  readonly #shown: Opened[] = [];
  /** How many files the last reply showed on a guess. */
  #guessed = 0;
  /** Holds each reply's bytes in turn, since a worker reads one whole before it asks for the next. */
  #contents = NO_BYTES;

  constructor(files: FileSystem) {
    this.#files = files;
  }

  open(at: number, path: string, flags: number, used: number): Frame<OpenReply> {
    if (opensToChange(flags)) throw errnoError("EINVAL");
    const fd = this.#files.nextDescriptor();
    const { previews, folders, byteCount } = this.#files.atOnce(at, path, () => {
      const opened = this.#files.prepare(at, path, flags);
      const reply: Reply = { previews: [], folders: [], byteCount: 0 };
      const listing = this.#show(path, opened, reply);
      const absolute = opened.description.path;
      this.#forecast.score(this.#guessed, used);
      const guess = listing ? this.#forecast.afterListing(absolute, listing) : this.#forecast.afterOpening(absolute);
      const folder = listing ? path.replace(/[^/]$/, "$&/") : path.slice(0, path.lastIndexOf("/") + 1);
      this.#showGuess(at, folder, guess, reply);
      return reply;
    });
    this.#guessed = previews.length - 1;
    return { message: { fd, previews, folders }, bytes: this.#contents.subarray(0, byteCount) };
  }

  /** Gives a descriptor to a file that the code still has open. It throws unless that file was shown. */
  keep(index: number, flags: number, position: number): void {
    const opened = this.#shown[index];
    if (!opened || opensToChange(flags) || position < 0) throw new Error("it kept a file that it was not shown");
    this.#shown.splice(index, 1);
    Object.assign(opened.description, { flags, position });
    this.#files.keep(opened);
    this.close();
  }

  close(): void {
    // Nothing was written through these, and the request that follows is not to blame if one does not close.
    for (const { file } of this.#shown.splice(0)) unlessFailing(() => file.close());
  }

  /** Each name passes the checks that it would if the code asked for it. One that fails is left for the code to find. */
  #showGuess(at: number, folder: string, { files, subfolders }: Guess, reply: Reply): void {
    const endMs = performance.now() + SLICE_MS;
    for (const name of files) {
      if (reply.byteCount + AHEAD.fileBytes > AHEAD.totalBytes || performance.now() > endMs) return;
      const opened = unlessFailing(() => this.#files.prepare(at, folder + name, OPEN.readOnly | OPEN.noFollow));
      if (opened) this.#show(folder + name, opened, reply);
    }
    for (const name of subfolders) {
      if (performance.now() > endMs) return;
      const status = unlessFailing(() => this.#files.status(at, folder + name, false));
      if (status && isFolder(status)) reply.folders.push([folder + name, status]);
    }
  }

  /** Gives a folder's whole listing. What cannot be read is left out, so that its error comes at the code's own read. */
  #show(path: string, opened: Opened, reply: Reply): readonly FolderEntry[] | undefined {
    const { description, file, status } = opened;
    this.#shown.push(opened);
    if (description.flags & OPEN.directory) {
      const listing = unlessFailing(() => this.#files.beginListing(description));
      const entries = listing?.slice(0, AHEAD.entries);
      reply.previews.push({ path, status, entries, isWhole: listing !== undefined && listing.length <= AHEAD.entries });
      return listing;
    }
    const isSmall = (status.mode & FILE_TYPE.mask) === FILE_TYPE.file && status.size <= AHEAD.fileBytes;
    const isWhole = isSmall && this.#readWhole(file, status.size, reply.byteCount);
    reply.previews.push({ path, status, isWhole });
    if (isWhole) reply.byteCount += status.size;
    return undefined;
  }

  /** It tells whether the file holds `size` bytes. One may be growing, or have a size that says nothing of its contents. */
  #readWhole(file: OpenFile, size: number, start: number): boolean {
    if (start + size >= this.#contents.length) {
      this.#contents = Buffer.concat([this.#contents.subarray(0, start)], 2 * (start + size + 1));
    }
    const spare = this.#contents.subarray(start);
    const bytes = unlessFailing(() => file.read(0, size + 1, spare));
    if (bytes?.length !== size) return false;
    if (bytes.buffer !== spare.buffer || bytes.byteOffset !== spare.byteOffset) spare.set(bytes);
    return true;
  }
}
