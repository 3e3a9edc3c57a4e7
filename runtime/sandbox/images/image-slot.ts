import type { ImageStore, UserKey } from "../../core/store.js";
import {
  type Checkpoint,
  decodeCheckpoint,
  encodeForWriting,
  encodeOnDemand,
  nextCheckpoint,
  type Owner,
} from "./checkpoint.js";
import type { Loss } from "./image.js";
import { classify, inLane, type Size } from "./lanes.js";
import { sizeOf } from "./pieces.js";

/** One name in a session's image store. */
export class ImageSlot {
  readonly name: string;
  /** What the store held when this process last had the session. */
  checkpoint: Checkpoint | undefined;
  /** A load must know the image's size beforehand, so an entry beside it has that as its version, unless it is small. */
  readonly #sizeName: string;
  readonly #user: UserKey;
  #size: Size = "small";

  constructor(name: string, user: UserKey) {
    this.#user = user;
    this.name = name;
    this.#sizeName = `${name} size`;
  }

  async load(images: ImageStore, owner: Owner): Promise<Checkpoint | Loss | "foreign" | undefined> {
    if (!images.drop) {
      const noted = await images.load(this.#sizeName, this.#size);
      if (noted !== "known")
        this.#size = (["medium", "large"] as const).find((size) => size === noted?.version) ?? "small";
    }
    const found = await inLane(this.#size, this.#user, async () => {
      const stored = await images.load(this.name, this.checkpoint?.version);
      return stored === "known" ? this.checkpoint : stored && decodeCheckpoint(stored, owner);
    });
    this.checkpoint = typeof found === "object" ? found : undefined;
    return found;
  }

  async save(images: ImageStore, owner: Owner, state: Pick<Checkpoint, "image" | "loss" | "logLength">): Promise<void> {
    const { checkpoint, keptPieces } = nextCheckpoint(state, this.checkpoint);
    // If the save fails, what the store holds is not known.
    this.checkpoint = undefined;
    if (images.drop) {
      await images.save(this.name, encodeOnDemand(checkpoint, owner), keptPieces);
    } else {
      await this.#noteSize(images, classify(sizeOf(checkpoint.pieces)));
      await inLane(classify(sizeOf(checkpoint.pieces.slice(keptPieces))), this.#user, async () => {
        await images.save(this.name, await encodeForWriting(checkpoint, owner, keptPieces), keptPieces);
      });
    }
    this.checkpoint = checkpoint;
  }

  async #noteSize(images: ImageStore, size: Size): Promise<void> {
    if (size === this.#size) return;
    await images.save(this.#sizeName, { version: size, bases: [], head: Buffer.from(size), layers: [] }, 0);
    this.#size = size;
  }
}
