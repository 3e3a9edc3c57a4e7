import type { EngineHost } from "../../engine.js";
import type { LiveState } from "../../images/image.js";
import type { PagedBytes } from "../../memory/paged-bytes.js";
import { sharedPager } from "../../memory/pager.js";
import { guestSetup } from "../guest-request.js";
import type { Cell } from "./cell.js";
import type { IdleCells } from "./idle-cells.js";
import { type PickledImage, pickledImage, pieceOf } from "./pickled-image.js";
import { nativeScheduler } from "./scheduler.js";
import { perform, type Task, type TaskReport } from "./task.js";

/** Saving and loading get at least this long, or else the time of one call. */
const LEAST_IMAGE_MS = 30_000;
/** They hold the variables, their pickles and `/tmp` at once. */
const IMAGE_MEMORY_FACTOR = 5;
const NAMES_SHOWN = 50;

/** A REPL session whose variables are in a cell's frozen worker. */
export class LiveSession implements LiveState {
  readonly cell: Cell;
  /** What the next result must say. */
  notice: string | undefined;
  /** Whether a call has finished since the session was last saved or loaded. */
  hasChanged = false;
  readonly #user: string;
  readonly #idle: IdleCells;
  #saved: readonly PagedBytes[] = [];

  constructor(cell: Cell, user: string, idle: IdleCells) {
    this.cell = cell;
    this.#user = user;
    this.#idle = idle;
  }

  get image(): PickledImage<LiveSession> {
    return pickledImage(this.#saved, this);
  }

  /** Gives the report of a load that failed. */
  async load(pieces: readonly PagedBytes[], { signal }: EngineHost): Promise<TaskReport | undefined> {
    const request = JSON.stringify({ setup: guestSetup(this.cell.grants), pieces: pieces.length });
    const report = await this.#perform({ kind: "load", request, host: { signal }, pieces: bytesOf(pieces) });
    if (report.ending !== "success" || !Array.isArray(report.output)) return report;
    this.cell.isNew = false;
    this.#saved = pieces;
    if (report.output.length > 0) this.notice = lossNotice(report.output.map(String));
    return undefined;
  }

  async capture(): Promise<PickledImage<LiveSession>> {
    if (this.hasChanged) await this.#save();
    if (this.#saved.length > 0) this.#idle.add(this.cell);
    return this.image;
  }

  release(): void {
    this.#idle.delete(this.cell);
    this.cell.end("its session was closed");
  }

  async #save(): Promise<void> {
    const pieces: PagedBytes[] = [];
    let room = IMAGE_MEMORY_FACTOR * this.cell.grants.limits.memoryBytes;
    const onPiece = (bytes: Uint8Array): void => {
      // Each piece counts for some more than its bytes, so that their number is bounded too.
      room -= bytes.length + 1024;
      if (room < 0 || sharedPager.isFull) saving.abort();
      else if (bytes.length > 0) pieces.push(pieceOf(bytes, this.#saved[pieces.length]));
      void sharedPager.makeRoom();
    };
    const saving = new AbortController();
    const task = { kind: "save", request: "{}", host: { signal: saving.signal }, onPiece } as const;
    const report = await nativeScheduler
      .run(this.#user, saving.signal, () => this.#perform(task))
      .catch(() => undefined);
    // An older save would pass for the session as it is now.
    this.#saved = report?.ending === "success" && !saving.signal.aborted ? pieces : [];
    this.hasChanged = false;
  }

  #perform(task: Omit<Task, "time" | "memoryBytes" | "outputBytes">): Promise<TaskReport> {
    const { limits } = this.cell.grants;
    const timeoutMs = Math.max(limits.timeoutMs, LEAST_IMAGE_MS);
    const memoryBytes = IMAGE_MEMORY_FACTOR * limits.memoryBytes;
    return perform(this.cell, {
      ...task,
      time: { timeoutMs, deadlineMs: timeoutMs },
      memoryBytes,
      outputBytes: 2 ** 20,
    });
  }
}

function* bytesOf(pieces: readonly PagedBytes[]): Generator<Uint8Array> {
  for (const piece of pieces) yield piece.read(0, piece.size);
}

function lossNotice(names: readonly string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => name.slice(0, 100));
  const more = names.length > NAMES_SHOWN ? `, and ${names.length - NAMES_SHOWN} more` : "";
  return `This session was restored in a new interpreter. These could not be kept, and must be made again: ${shown.join(", ")}${more}.`;
}
