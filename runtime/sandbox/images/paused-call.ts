// A call whose code waits for approval, as the session's image store keeps it. It holds all that it needs, the image
// from before the call too, so it does not depend on what becomes of a REPL meanwhile.

import type { CodeCall, HeldSession } from "../../core/context.js";
import type { SessionKey } from "../../core/store.js";
import { validate } from "../../values/schema/validate.js";
import type { UnsavedChange } from "../artifacts/unsaved-changes.js";
import type { ParameterOrders } from "../functions/binding.js";
import { isCall } from "../functions/exchange.js";
import type { ParkedCall } from "../functions/switchboard.js";
import type { PagedBytes } from "../memory/paged-bytes.js";
import type { SandboxSetting } from "../sessions/setting.js";
import type { Owner } from "./checkpoint.js";
import { COUNT, listOf, objectOf } from "./head-schema.js";
import type { Image, ImageCodec, Loss } from "./image.js";
import { ImageSlot } from "./image-slot.js";
import { ownerOf } from "./owner.js";

export interface PausedCall {
  /** The engine's image of the call. */
  readonly image: Image;
  readonly waiting: readonly ParkedCall[];
  /** The code was written for these, whatever the functions have become since. */
  readonly orders: ParameterOrders;
  /** What it has changed in /artifacts, which is saved only when it ends. */
  readonly unsaved: readonly UnsavedChange[];
  /** What its result must report of the REPL before it. */
  readonly loss: Loss | undefined;
}

type PausedImage = Image & Omit<PausedCall, "loss">;

interface Description {
  readonly image: object;
  readonly waiting: readonly ParkedCall[];
  readonly orders: ParameterOrders;
  readonly unsaved: readonly UnsavedChange<number>[];
}

const DESCRIPTION = objectOf({
  image: { type: "null" },
  waiting: listOf(objectOf({ number: { type: "integer" }, call: {}, bytes: COUNT, waited: { type: "string" } })),
  orders: { type: "object", additionalProperties: listOf({ type: "string" }) },
  unsaved: listOf(
    objectOf({
      path: { type: "string", pattern: "^(?!(.*[/\\\\])?\\.\\.([/\\\\]|$))" },
      content: { anyOf: [COUNT, { enum: ["folder", "removed"] }] },
    }),
  ),
});

/** The place of one paused call in the store. */
export class PausedCallSlot {
  readonly #held: HeldSession;
  readonly #owner: Owner;
  readonly #slot: ImageSlot;

  constructor(setting: SandboxSetting, key: SessionKey, held: HeldSession, { slot }: CodeCall) {
    const owner = ownerOf(setting, key, held);
    this.#held = held;
    this.#owner = { ...owner, codec: codecAround(owner.codec) };
    this.#slot = new ImageSlot(slot, key);
  }

  async load(): Promise<PausedCall | Loss> {
    const found = await this.#slot.load(this.#held.images, this.#owner);
    if (typeof found === "string") return found === "foreign" ? "grants" : found;
    return found?.image ? { ...(found.image as PausedImage), loss: found.loss } : "damaged";
  }

  /** After `load`, only what the call has added since is written. */
  save({ loss, ...paused }: PausedCall): Promise<void> {
    return this.#slot.save(this.#held, this.#owner, { image: pausedImage(paused), loss });
  }
}

function pausedImage(paused: Omit<PausedCall, "loss">): PausedImage {
  const contents = paused.unsaved.flatMap(({ content }) => (typeof content === "string" ? [] : [content]));
  return { ...paused, dependencies: paused.image.dependencies, pieces: () => [...paused.image.pieces(), ...contents] };
}

function codecAround(engine: ImageCodec): ImageCodec<PausedImage> {
  return {
    compatibility: engine.compatibility,
    keepDependencies: (hashes, store) => engine.keepDependencies(hashes, store),
    describe: ({ image, waiting, orders, unsaved }, placeOf): Description => ({
      image: engine.describe(image, placeOf),
      waiting,
      orders,
      unsaved: withContents(unsaved, placeOf),
    }),
    restore(description, pieceAt) {
      const { image, waiting, orders, unsaved } = description as Description;
      const isSound = validate(DESCRIPTION, { ...description, image: null }).ok;
      if (!isSound || !waiting.every(({ call }) => isCall(call))) throw new Error("it is no paused call");
      return pausedImage({
        image: engine.restore(image, pieceAt),
        waiting,
        orders,
        unsaved: withContents(unsaved, pieceAt),
      });
    },
  };
}

function withContents<From extends PagedBytes | number, To>(
  unsaved: readonly UnsavedChange<From>[],
  convert: (content: From) => To,
): UnsavedChange<To>[] {
  return unsaved.map(({ path, content }) => ({
    path,
    content: typeof content === "string" ? content : convert(content),
  }));
}
