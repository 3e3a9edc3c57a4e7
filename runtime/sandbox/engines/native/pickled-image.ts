import { createHash } from "node:crypto";
import { validate } from "../../../values/schema/validate.js";
import { COUNT, listOf, objectOf } from "../../images/head-schema.js";
import type { Image, ImageCodec, LiveState } from "../../images/image.js";
import { PagedBytes } from "../../memory/paged-bytes.js";

/** Raise this with any change to what `saving.py` writes. */
const FORMAT = "native 1";

/** This engine's image. Its pieces are what `saving.py` wrote, and only a worker looks inside them. */
export interface PickledImage<Live extends LiveState = LiveState> extends Image {
  readonly live?: Live | undefined;
}

/** With no pieces, it stands for a session that has not been saved, or could not be. */
export function pickledImage<Live extends LiveState>(pieces: readonly PagedBytes[], live?: Live): PickledImage<Live> {
  return { dependencies: [], pieces: () => pieces, live };
}

const hashes = new WeakMap<PagedBytes, string>();

/** A piece that is as it was in the last save stays the same object, so that a store is not sent it again. */
export function pieceOf(bytes: Uint8Array, before: PagedBytes | undefined): PagedBytes {
  const hash = createHash("sha256").update(bytes).digest("hex");
  const piece = before && hashes.get(before) === hash ? before : PagedBytes.of(bytes);
  hashes.set(piece, hash);
  return piece;
}

const DESCRIPTION = objectOf({ pieces: listOf(COUNT) });

export const PICKLED_IMAGE_CODEC: ImageCodec<PickledImage<never>> = {
  compatibility: { protocol: FORMAT },
  describe: (image, placeOf) => ({ pieces: image.pieces().map(placeOf) }),
  restore(description, pieceAt) {
    const checked = validate(DESCRIPTION, description);
    if (!checked.ok) throw new Error(checked.problem);
    return pickledImage((checked.value as { pieces: number[] }).pieces.map(pieceAt));
  },
  keepDependencies: async () => {},
};
