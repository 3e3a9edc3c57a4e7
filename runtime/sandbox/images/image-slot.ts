import type { HeldSession } from "../../core/context.js";
import type { ImageStore, UserKey } from "../../core/store.js";
import {
  type Checkpoint,
  type CheckpointState,
  decodeCheckpoint,
  dependenciesOf,
  encodeForWriting,
  encodeOnDemand,
  nextCheckpoint,
  type Owner,
} from "./checkpoint.js";
import type { Loss } from "./image.js";
import { inLane } from "./lanes.js";
import { sizeOf } from "./pieces.js";

/** One name in a session's image store. */
export class ImageSlot {
  readonly name: string;
  /** What the store held when this process last had the session. */
  checkpoint: Checkpoint | undefined;
  readonly #user: UserKey;

  constructor(name: string, user: UserKey) {
    this.#user = user;
    this.name = name;
  }

  async load(images: ImageStore, owner: Owner): Promise<Checkpoint | Loss | "foreign" | undefined> {
    const bytes = await images.bytesToLoad(this.name, this.checkpoint?.version);
    const found = await inLane(bytes, this.#user, async () => {
      const stored = await images.load(this.name, this.checkpoint?.version);
      return stored === "known" ? this.checkpoint : stored && decodeCheckpoint(stored, owner);
    });
    this.checkpoint = typeof found === "object" ? found : undefined;
    return found;
  }

  async save(held: HeldSession, owner: Owner, state: Omit<CheckpointState, "logLength">): Promise<void> {
    const { images, bases, events } = held;
    // The store keeps the dependencies of the images that it has.
    const kept = this.checkpoint ? dependenciesOf(this.checkpoint) : [];
    const added = state.image?.dependencies.filter((hash) => !kept.includes(hash)) ?? [];
    if (bases && added.length > 0) await owner.codec.keepDependencies(added, bases);
    const { checkpoint, keptPieces } = nextCheckpoint({ ...state, logLength: events.length }, this.checkpoint);
    // If the save fails, what the store holds is not known.
    this.checkpoint = undefined;
    if (images.drop) {
      await images.save(this.name, encodeOnDemand(checkpoint, owner), keptPieces);
    } else {
      await inLane(sizeOf(checkpoint.pieces.slice(keptPieces)), this.#user, async () => {
        await images.save(this.name, await encodeForWriting(checkpoint, owner, keptPieces), keptPieces);
      });
    }
    this.checkpoint = checkpoint;
  }
}
