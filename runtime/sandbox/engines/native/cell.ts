import { mkdirSync } from "node:fs";
import type { Socket } from "node:net";
import { messageOf } from "../../../core/error.js";
import type { HostFolder } from "../../files/host-volume.js";
import type { CheckedGrants } from "../../grants/checked-grants.js";
import { MAX_ARGUMENT_BYTES } from "../../grants/limits.js";
import { frameHead, NO_BYTES } from "../frame.js";
import { FrameReader, type UntrustedFrame } from "../frame-reader.js";
import { maxReportBytes } from "../reported.js";
import type { HiddenEntries } from "./hidden-entries.js";
import { refusal } from "./installation.js";
import type { Template } from "./template.js";

export interface CellListener {
  /** A throw ends the cell. */
  onFrame(frame: UntrustedFrame): void;
  onEnd(reason: string): void;
}

/** The processes and the file system of one REPL session, or of one one-shot call. The host talks to its warden. */
export class Cell {
  readonly grants: CheckedGrants;
  readonly folders: ReadonlyMap<string, HostFolder>;
  /** Whether its interpreter has yet to be told its grants. */
  isNew = true;
  /** The memory that it has kept since its last task ended. */
  heldBytes = 0;
  /** Whether its worker had threads when its last task began, which a rollback then ends. */
  hadThreads = false;
  readonly #socket: Socket;
  readonly #screened = new Set<string>();
  #listener: CellListener | undefined;
  #reason = "its process ended";

  constructor(socket: Socket, grants: CheckedGrants, folders: ReadonlyMap<string, HostFolder>) {
    this.#socket = socket;
    this.grants = grants;
    this.folders = folders;
    const reader = new FrameReader();
    const limits = { messageBytes: maxReportBytes(grants.limits.outputBytes), rawBytes: this.#frameBytes };
    socket.on("data", (data: Buffer) => {
      try {
        for (const frame of reader.read(data, () => limits)) this.#listener?.onFrame(frame);
      } catch (error) {
        this.end(messageOf(error));
      }
    });
    socket.on("close", () => this.#listener?.onEnd(this.#reason));
  }

  get isAlive(): boolean {
    return !this.#socket.destroyed;
  }

  get #frameBytes(): number {
    return Math.max(this.grants.limits.outputBytes, MAX_ARGUMENT_BYTES);
  }

  /** Gives it its folders, which it keeps for good. */
  furnish(template: Template, keepsState: boolean): void {
    const folders = [...this.folders].map(([path, { root, quota, madeOnUse, holdsCopies }]) => {
      const writable = quota !== undefined;
      if (madeOnUse) makeFolder(madeOnUse);
      const budget = madeOnUse ? "own" : holdsCopies ? "artifacts" : "shared";
      return { path, source: template.pathOf({ path: root, writable }) ?? "", writable, budget };
    });
    const { memoryBytes, outputBytes } = this.grants.limits;
    this.send({ folders, keepsState, memoryBytes, outputBytes, frameBytes: this.#frameBytes });
  }

  /** Leaves out the folders that have been screened before. */
  stillToHide({ covered, screened }: HiddenEntries): HiddenEntries {
    const added = screened.filter((path) => !this.#screened.has(path));
    for (const path of added) this.#screened.add(path);
    return { covered, screened: added };
  }

  /** The cell keeps the host alive only while it has a listener. */
  listen(listener: CellListener | undefined): void {
    this.#listener = listener;
    if (this.isAlive) this.#socket[listener ? "ref" : "unref"]();
    else listener?.onEnd(this.#reason);
  }

  /** `onSent` also runs if the cell has ended. */
  send(message: object, bytes: Uint8Array = NO_BYTES, onSent?: () => void): void {
    this.#socket.write(Buffer.concat([frameHead(message, bytes.length), bytes]), () => onSent?.());
  }

  /** The warden ends when its connection does, and all of the cell with it. */
  end(reason?: string): void {
    if (reason && this.isAlive) this.#reason = reason;
    this.#socket.destroy();
  }
}

function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    throw refusal(`could not make the session's folder: ${(error as NodeJS.ErrnoException).code}`);
  }
}
