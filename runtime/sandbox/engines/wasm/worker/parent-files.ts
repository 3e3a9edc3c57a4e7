import { AHEAD, AT_CURSOR, type FileReply, type OpenReply, type WriteReply } from "../../../files/requests.js";
import { ask, send, senderOf } from "./pipe.js";
import { ReadAhead } from "./read-ahead.js";
import { type Opening, opensToRead, ShownFiles } from "./shown-files.js";

/** How long shown files are served, which bounds how late the code sees another program's change. */
const FRESH_MS = 50;

const sendWrite = senderOf({ kind: "wrote" });

/**
 * Sends file requests to the parent, and saves round trips with what the parent has given in advance: shown files, the
 * next part of a long read, or room to write in. One rule keeps files live: all of that is dropped before the parent is
 * asked anything else, and before a host function or a sleep.
 */
export class ParentFiles {
  readonly #readAhead = new ReadAhead();
  readonly #shownBytes = new Uint8Array(AHEAD.totalBytes);
  #shown: ShownFiles | undefined;
  #staleAtMs = 0;
  /** How many of the last guessed files the code opened. */
  #used = 0;
  #room: { readonly fd: number; bytes: number } | undefined;

  request(operation: string, args: readonly unknown[], bytes?: Uint8Array): FileReply {
    if (operation === "write" && bytes && args[1] === AT_CURSOR) return this.#write(args[0] as number, bytes);
    return this.#freshFiles()?.answer(operation, args) ?? this.#ask(operation, args, bytes);
  }

  read(fd: number, position: number, into: Uint8Array): number {
    const count = this.#freshFiles()?.read(fd, position, into);
    if (count !== undefined) return count;
    this.#dropFilesAndRoom();
    return this.#readAhead.read(fd, position, into);
  }

  /** Brings the parent's descriptors to where the guest believes they are, and keeps nothing that could go stale. */
  settle(): void {
    this.#dropFilesAndRoom();
    this.#readAhead.settle();
  }

  #ask(operation: string, args: readonly unknown[], bytes?: Uint8Array): FileReply {
    this.#dropFilesAndRoom();
    if (operation === "list") return this.#readAhead.list(...(args as [number, number]));
    this.#readAhead.settle();
    if (operation === "open" && opensToRead(args)) return this.#open(args);
    return ask<FileReply>(operation, args, bytes).message;
  }

  #open(opening: Opening): number {
    const { message, bytes } = ask<OpenReply | number>(
      "openAhead",
      [...opening, this.#used],
      undefined,
      this.#shownBytes,
    );
    if (typeof message === "number") return message;
    this.#shown = new ShownFiles(opening, { message, bytes });
    this.#staleAtMs = performance.now() + FRESH_MS;
    return message.fd;
  }

  /** A write in the room is in the pipe before the code goes on, so it outlasts this process. */
  #write(fd: number, bytes: Uint8Array): FileReply {
    if (this.#room?.fd === fd && bytes.length > 0 && bytes.length <= this.#room.bytes) {
      this.#room.bytes -= bytes.length;
      sendWrite(bytes);
      return bytes.length;
    }
    this.settle();
    const { message } = ask<WriteReply | number>("writeAhead", [fd], bytes);
    if (typeof message === "number") return message;
    this.#room = { fd, bytes: message.room };
    return message.written;
  }

  #freshFiles(): ShownFiles | undefined {
    return this.#shown && performance.now() < this.#staleAtMs ? this.#shown : undefined;
  }

  #dropFilesAndRoom(): void {
    const shown = this.#shown;
    this.#shown = this.#room = undefined;
    if (!shown) return;
    this.#used = shown.used;
    if (shown.kept) send({ kind: "kept", args: shown.kept });
  }
}
