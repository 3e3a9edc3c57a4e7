import { unlessAborted } from "../../../values/unless-aborted.js";
import type { Engine, EngineHost, EngineOutcome, EngineRequest, UnusableImage } from "../../engine.js";
import type { CheckedGrants } from "../../grants/checked-grants.js";
import type { ImageCodec } from "../../images/image.js";
import type { Flavour } from "./flavour.js";
import { type HeapImage, heapImageCodec } from "./heap-image.js";
import { sharedPool } from "./pool/pool.js";
import { runRequest } from "./request.js";
import { findBase } from "./stored-bases.js";

/** An interpreter in WebAssembly, on a pool of workers that every sandbox of the process shares. */
export class WasmEngine implements Engine<HeapImage> {
  readonly codec: ImageCodec<HeapImage>;
  readonly #grants: CheckedGrants;
  readonly #flavour: Flavour;
  #closed = false;

  constructor(grants: CheckedGrants, flavour: Flavour) {
    this.#grants = grants;
    this.#flavour = flavour;
    this.codec = heapImageCodec(grants.limits.memoryBytes, flavour);
    sharedPool.join();
  }

  warm(): void {
    const start = async (): Promise<void> => {
      const base = await this.#flavour.ownBase();
      if (!this.#closed) sharedPool.warm({ memoryBytes: this.#grants.limits.memoryBytes, base });
    };
    start().catch(() => {});
  }

  async run(
    request: EngineRequest,
    image: HeapImage | undefined,
    host: EngineHost,
  ): Promise<EngineOutcome<HeapImage> | UnusableImage> {
    const flavour = this.#flavour;
    const coming = flavour.ownBase();
    // A call that is cancelled stops waiting. A package set's base is still built, for the next.
    const own = coming instanceof Promise ? await unlessAborted(coming, host.signal) : coming;
    const base = image ? await findBase(image.dependencies, own, host.dependencies) : own;
    if (!base) return { loss: "base" };
    return runRequest({ request, image, host, grants: this.#grants, base, ownFolders: flavour.foldersOf(base) });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#flavour.close?.();
    await sharedPool.leave();
  }
}
