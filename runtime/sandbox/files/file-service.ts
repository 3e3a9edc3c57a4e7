import { type Frame, NO_BYTES } from "../engines/frame.js";
import { ERRNO } from "./errno.js";
import type { FileSystem } from "./file-system.js";
import { AHEAD, AT_CURSOR, type FileReply, type WriteReply } from "./requests.js";
import { checkArguments, replyOf, serveFile } from "./serve.js";
import { Showing } from "./showing.js";
import { WriteRoom } from "./write-room.js";

/** A write in the room that failed after the code had gone on. */
interface Failure {
  readonly fd: number;
  readonly errno: number;
}

/** A sync asks for `flags`. */
const TOLD_OF_FAILURE: readonly unknown[] = ["write", "writeAhead", "flags", "close"];

/**
 * Serves one call's worker, and lets it run ahead, since a round trip costs more than most system calls. An `open`
 * shows it files that it can then read by itself, and a `write` gives it room in which to write without waiting. Both
 * last until its next request. Every argument is untrusted.
 */
export class FileService {
  readonly #files: FileSystem;
  readonly #showing: Showing;
  #room: WriteRoom | undefined;
  /** A long read uses these in turn, since a worker asks for one part while the one before is still in the pipe. */
  readonly #buffers: [Uint8Array, Uint8Array] = [NO_BYTES, NO_BYTES];

  constructor(files: FileSystem) {
    this.#files = files;
    this.#showing = new Showing(files);
  }

  /** It throws only as `settle` does, when this request cannot carry the error. */
  answer(operation: unknown, args: unknown, bytes: Uint8Array): Frame<FileReply> {
    const failure = this.close();
    if (failure) return this.#tell(failure, operation, args);
    switch (operation) {
      case "openAhead":
        return replyOf(() => this.#showing.open(...checkArguments(["integer", "path", "integer", "integer"], args)));
      case "readAhead":
        return replyOf(() => this.#read(...checkArguments(["integer", "integer"], args)));
      case "writeAhead":
        return replyOf(() => this.#write(...checkArguments(["integer"], args), bytes));
      default:
        return serveFile(this.#files, operation, args, bytes);
    }
  }

  /** Gives a descriptor to a file that was shown, and that the code still has open. It throws for any other. */
  keep(args: unknown): void {
    this.#showing.keep(...checkArguments(["integer", "integer", "integer"], args));
  }

  /** Takes a write that the code was told has succeeded. */
  writeInRoom(bytes: Uint8Array): void {
    if (!this.#room?.add(bytes)) throw new Error("it wrote where it had no room");
  }

  /** Called before the code has any other effect. It throws at a failed write of which the code has not been told. */
  settle(): void {
    const failure = this.close();
    if (failure) throw untold(failure);
  }

  /** Makes the writes in the room and takes it back, and closes the files that were only shown. */
  close(): Failure | undefined {
    const room = this.#room;
    this.#room = undefined;
    this.#showing.close();
    const errno = room?.flush();
    return room && errno !== undefined ? { fd: room.fd, errno } : undefined;
  }

  /** As on Linux, a write that fails late gives its error to the descriptor's next write, sync or close. */
  #tell(failure: Failure, operation: unknown, args: unknown): Frame<number> {
    if (!TOLD_OF_FAILURE.includes(operation) || !Array.isArray(args) || args[0] !== failure.fd) throw untold(failure);
    if (operation === "close") serveFile(this.#files, operation, args, NO_BYTES);
    return { message: -failure.errno, bytes: NO_BYTES };
  }

  #read(fd: number, length: number): Frame<number> {
    const buffers = this.#buffers;
    buffers.reverse();
    if (length > buffers[0].length && length <= AHEAD.totalBytes) buffers[0] = Buffer.allocUnsafe(length);
    const bytes = this.#files.read(fd, length, AT_CURSOR, buffers[0]);
    return { message: bytes.length, bytes };
  }

  #write(fd: number, bytes: Uint8Array): Frame<WriteReply> {
    const written = this.#files.write(fd, AT_CURSOR, bytes);
    const room = bytes.length > 0 && written === bytes.length ? this.#files.roomAfterWrite(fd) : 0;
    this.#room = new WriteRoom(this.#files, fd, room);
    return { message: { written, room }, bytes: NO_BYTES };
  }
}

function untold({ errno }: Failure): Error {
  const [name] = Object.entries(ERRNO).find(([, number]) => number === errno) ?? [];
  return new Error(`a write to a mounted file failed with ${name}`);
}
