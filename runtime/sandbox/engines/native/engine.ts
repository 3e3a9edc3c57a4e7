import { unlessAborted } from "../../../values/unless-aborted.js";
import type { Engine, EngineHost, EngineOutcome, EngineRequest, UnusableImage } from "../../engine.js";
import type { CheckedGrants } from "../../grants/checked-grants.js";
import type { ImageCodec } from "../../images/image.js";
import { guestRequest } from "../guest-request.js";
import { Cell } from "./cell.js";
import { IdleCells } from "./idle-cells.js";
import { LiveSession } from "./live-session.js";
import { PICKLED_IMAGE_CODEC, type PickledImage } from "./pickled-image.js";
import { nativeScheduler } from "./scheduler.js";
import { perform, type TaskReport } from "./task.js";
import type { Template } from "./template.js";
import { leaveTemplates, type Software, softwareFor, templateFor } from "./templates.js";

type NativeImage = PickledImage<LiveSession>;
type Answer = EngineOutcome<NativeImage> | UnusableImage;

const THREADS_ENDED =
  "The session's threads have ended. An earlier pool or DuckDB connection may now hang; if one does, pass reset: true.";

export function createEngine(grants: CheckedGrants): Engine<NativeImage> {
  return new NativeEngine(grants);
}

/** The machine's CPython under bubblewrap. Each one-shot call, and each REPL session, has a cell forked from a template. */
class NativeEngine implements Engine<NativeImage> {
  readonly codec: ImageCodec<NativeImage> = PICKLED_IMAGE_CODEC;
  readonly #grants: CheckedGrants;
  readonly #closing = new AbortController();
  readonly #idle: IdleCells;
  #software: Promise<Software> | undefined;

  constructor(grants: CheckedGrants) {
    this.#grants = grants;
    this.#idle = new IdleCells(grants.limits.memoryBytes);
  }

  warm(): void {
    this.#template().catch(() => {});
  }

  async run(request: EngineRequest, image: NativeImage | undefined, host: EngineHost): Promise<Answer> {
    const live = image?.live;
    if (live) this.#idle.delete(live.cell);
    if (live?.cell.isAlive)
      return nativeScheduler.run(host.user, host.signal, () => this.#runInSession(live, request, host));
    if (image && (live?.hasChanged || image.pieces().length === 0)) return { loss: "interpreter" };
    const template = await unlessAborted(this.#template(), host.signal);
    return nativeScheduler.run(host.user, host.signal, async () => {
      const cell = await this.#newCell(template, request, host);
      let answer: Answer | undefined;
      try {
        answer = await this.#runInNewCell(cell, request, image, host);
        return answer;
      } finally {
        if (!answer || !("image" in answer && answer.image)) cell.end();
      }
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#software?.catch(() => {});
    await leaveTemplates(this);
  }

  /** A failure is not remembered, so a call after the machine has been mended works. */
  async #template(): Promise<Template> {
    this.#software ??= softwareFor(this.#grants, this.#closing.signal).catch((error: unknown) => {
      this.#software = undefined;
      throw error;
    });
    const software = await this.#software;
    this.#closing.signal.throwIfAborted();
    return templateFor(software, this.#grants, this);
  }

  async #newCell(template: Template, { keepsState }: EngineRequest, host: EngineHost): Promise<Cell> {
    const arriving = template.cell();
    try {
      const cell = new Cell(await unlessAborted(arriving, host.signal), this.#grants, host.folders);
      cell.furnish(template, keepsState);
      return cell;
    } catch (error) {
      arriving.then((socket) => socket.destroy()).catch(() => {});
      throw error;
    }
  }

  async #runInNewCell(
    cell: Cell,
    request: EngineRequest,
    image: NativeImage | undefined,
    host: EngineHost,
  ): Promise<Answer> {
    if (!request.keepsState) return { ...(await this.#runCode(cell, request, host)), image: undefined };
    const live = new LiveSession(cell, host.user, this.#idle);
    const failure = image && (await live.load(image.pieces(), host));
    host.signal.throwIfAborted();
    if (failure) return { loss: "damaged" };
    const outcome = await this.#runInSession(live, request, host);
    // A first call that was stopped leaves nothing to keep.
    return image || live.hasChanged ? outcome : { ...outcome, image: undefined };
  }

  async #runInSession(
    live: LiveSession,
    request: EngineRequest,
    host: EngineHost,
  ): Promise<EngineOutcome<NativeImage>> {
    const report = await this.#runCode(live.cell, request, host);
    const finished = report.ending === "success" || report.ending === "exception";
    live.hasChanged ||= finished;
    const lostThreads = !finished && live.cell.hadThreads;
    const notice = [live.notice, lostThreads && THREADS_ENDED].filter(Boolean).join("\n");
    // A cancelled call has no result to carry it.
    if (report.ending !== "cancelled") live.notice = undefined;
    return { ...report, notice, image: live.image };
  }

  #runCode(cell: Cell, request: EngineRequest, host: EngineHost): Promise<TaskReport> {
    const { deadlineMs, memoryBytes, outputBytes } = this.#grants.limits;
    const text = guestRequest(request, this.#grants, cell.isNew);
    cell.isNew = false;
    const time = { timeoutMs: request.timeoutMs, deadlineMs };
    return perform(cell, { kind: "run", request: text, time, memoryBytes, outputBytes, host });
  }
}
