import { isWheel } from "../../../../packaging/locked-wheel.js";
import type { CheckedGrants } from "../../checked-grants.js";
import type { Engine, EngineHost, EngineOutcome, EngineRequest, UnusableImage } from "../../engine.js";
import type { ImageCodec } from "../../images/image.js";
import { unlessAborted } from "../../unless-aborted.js";
import { stockBase, type WorkerBase } from "./base-parts.js";
import { type HeapImage, heapImageCodec } from "./heap-image.js";
import { PackageSet } from "./packages/package-set.js";
import { sharedPool } from "./pool/pool.js";
import { runRequest } from "./request.js";
import { findBase } from "./stored-bases.js";

export function createEngine(grants: CheckedGrants): Engine<HeapImage> {
  return new PyodideEngine(grants);
}

/** CPython in WebAssembly, on a pool of workers that every sandbox of the process shares. */
class PyodideEngine implements Engine<HeapImage> {
  readonly codec: ImageCodec<HeapImage>;
  readonly #grants: CheckedGrants;
  readonly #packages: PackageSet | undefined;
  #closed = false;

  constructor(grants: CheckedGrants) {
    this.#grants = grants;
    this.#packages = grants.packages.length > 0 ? new PackageSet(grants.packages.filter(isWheel)) : undefined;
    this.codec = heapImageCodec(grants.limits.memoryBytes, () => this.#ownBase());
    sharedPool.join();
  }

  warm(): void {
    const start = (base: WorkerBase): void => {
      if (!this.#closed) sharedPool.warm({ memoryBytes: this.#grants.limits.memoryBytes, base });
    };
    this.#ownBase()
      .then(start)
      .catch(() => {});
  }

  async run(
    request: EngineRequest,
    image: HeapImage | undefined,
    host: EngineHost,
  ): Promise<EngineOutcome<HeapImage> | UnusableImage> {
    // A call that is cancelled stops waiting. A package set's base is still built, for the next.
    const own = this.#packages ? await unlessAborted(this.#ownBase(), host.signal) : { stock: stockBase() };
    const base = image ? await findBase(image.dependencies, own, host.dependencies) : own;
    return base ? runRequest({ request, image, host, grants: this.#grants, base }) : { loss: "base" };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#packages?.close();
    await sharedPool.leave();
  }

  /** What a clean session starts from. */
  async #ownBase(): Promise<WorkerBase> {
    return { stock: stockBase(), packages: await this.#packages?.base() };
  }
}
