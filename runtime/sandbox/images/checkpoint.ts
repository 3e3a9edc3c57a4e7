// A checkpoint as a store holds it. The store's `layers` are the image's pieces, in the order that they were first
// saved. Its `head` is a checksum and then JSON, in which the engine says what each piece is.

import { randomUUID } from "node:crypto";
import { crc32 } from "node:zlib";
import type { StoredImage } from "../../core/store.js";
import { validate } from "../../values/schema/validate.js";
import type { PagedBytes } from "../memory/paged-bytes.js";
import { COUNT, listOf, objectOf } from "./head-schema.js";
import { type Image, type ImageCodec, LOSSES, type Loss } from "./image.js";
import { arraysOf, checksumOf, computeChecksums, piecesFrom } from "./pieces.js";

/** What a piece costs a store beside its bytes. */
const PIECE_OVERHEAD_BYTES = 256;
/** Pieces that are no longer used stay in place, until they come to this share of the used ones after them. */
const MAX_WASTE = 0.5;
const CHECKSUM_BYTES = 4;

/** A REPL session at the end of a turn. */
export interface TurnEnd {
  readonly image: Image | undefined;
  /** A loss that the session has not been told of yet. */
  readonly loss: Loss | undefined;
  /** The image holds every call whose result is among this many events of the log. */
  readonly logLength: number;
}

/** What a checkpoint is made from. */
export interface CheckpointState extends TurnEnd {
  /** The end before this run, to which a rewind can go back. The two images share the pieces that have not changed. */
  readonly earlier?: TurnEnd | undefined;
}

export interface Checkpoint extends CheckpointState {
  readonly version: string;
  /** What the store holds, which may include pieces that neither image uses. */
  readonly pieces: readonly PagedBytes[];
}

/** The sandbox that saves or loads a checkpoint. */
export interface Owner {
  readonly codec: ImageCodec;
  /** A hash of its grants. */
  readonly grants: string;
  /** The agents that list it. */
  readonly agents: readonly string[];
  /** Whether its runner has an agent of this name. */
  hasAgent(name: string): boolean;
}

interface StoredEnd {
  readonly loss: Loss | null;
  readonly logLength: number;
  readonly image: object | null;
}

/** Beside these it has the keys of the codec's `compatibility`. */
interface Head extends StoredEnd {
  readonly grants: string;
  /** Release 0.1.0 wrote none, so its images go to the first sandbox of their name that asks. */
  readonly agents?: readonly string[];
  readonly checksums: readonly number[];
  readonly earlier?: StoredEnd | undefined;
}

const END = { loss: { enum: [null, ...LOSSES] }, logLength: COUNT, image: { type: ["object", "null"] } } as const;
const HEAD = {
  ...objectOf({ ...END, checksums: listOf(COUNT) }, { earlier: objectOf(END) }),
  additionalProperties: true,
};

/** A store in memory gives back the very object that it was given, whose pieces need no copying. */
const piecesBehind = new WeakMap<StoredImage, readonly PagedBytes[]>();

/** The checkpoint that follows `before`, and how many of its first pieces the store already has. */
export function nextCheckpoint(
  state: CheckpointState,
  before: Checkpoint | undefined,
): { checkpoint: Checkpoint; keptPieces: number } {
  const used = new Set([...(state.earlier?.image?.pieces() ?? []), ...(state.image?.pieces() ?? [])]);
  const kept = piecesToKeep(before?.pieces ?? [], used);
  const pieces = [...new Set([...kept, ...used])];
  return { checkpoint: { ...state, version: randomUUID(), pieces }, keptPieces: kept.length };
}

/** The hashes of what its images need. */
export function dependenciesOf({ image, earlier }: CheckpointState): string[] {
  return [...new Set([...(image?.dependencies ?? []), ...(earlier?.image?.dependencies ?? [])])];
}

/** For a store that writes the pieces after the first `keptPieces`. Those are read ahead, a little at a time. */
export async function encodeForWriting(checkpoint: Checkpoint, owner: Owner, keptPieces: number): Promise<StoredImage> {
  await computeChecksums(checkpoint.pieces);
  const added = await arraysOf(checkpoint.pieces.slice(keptPieces));
  return encodeOnDemand(checkpoint, owner, (place) => added[place - keptPieces]);
}

/** No piece is read until the store looks at its place in `layers`, which a store in memory never does. */
export function encodeOnDemand(
  checkpoint: Checkpoint,
  owner: Owner,
  readAhead?: (place: number) => Uint8Array | undefined,
): StoredImage {
  const { version, pieces } = checkpoint;
  const stored: StoredImage = {
    version,
    bases: dependenciesOf(checkpoint),
    get head() {
      return headOf(checkpoint, owner);
    },
    get layers() {
      const arrays: Uint8Array[] = [];
      for (const [place, piece] of pieces.entries()) {
        const get = (): Uint8Array => readAhead?.(place) ?? piece.read(0, piece.size);
        Object.defineProperty(arrays, place, { get, enumerable: true });
      }
      return arrays;
    },
  };
  piecesBehind.set(stored, pieces);
  return stored;
}

/** Nothing in `stored` is trusted. `"foreign"` means that it belongs to another sandbox of the same name. */
export async function decodeCheckpoint(stored: StoredImage, owner: Owner): Promise<Checkpoint | Loss | "foreign"> {
  const ownPieces = piecesBehind.get(stored);
  if (ownPieces) await computeChecksums(ownPieces);
  try {
    const bytes = Buffer.from(stored.head);
    const text = bytes.subarray(CHECKSUM_BYTES);
    if (bytes.readUInt32LE() !== crc32(text)) return "damaged";
    const head = JSON.parse(text.toString());
    // These come before the schema, because another protocol's head may have another shape.
    if (isForeign(head, owner)) return "foreign";
    const wanted = Object.entries({ ...owner.codec.compatibility, grants: owner.grants });
    const changed = wanted.find(([key, value]) => head[key] !== value);
    if (changed) return changed[0] as Loss;
    const outline = { ...outlineOf(head), ...(head.earlier && { earlier: outlineOf(head.earlier) }) };
    if (!validate(HEAD, outline).ok) return "damaged";
    return checkpointOf(head, stored.version, ownPieces ?? (await piecesFrom(stored.layers)), owner.codec);
  } catch {
    return "damaged";
  }
}

/** The codec checks an image's description. */
function outlineOf(end: StoredEnd): StoredEnd {
  return { ...end, image: end.image && {} };
}

/**
 * A checkpoint that none of the owner's agents made belongs to another sandbox of the same name, unless its agents are
 * gone and its grants are the same: then they have been renamed.
 */
function isForeign({ agents, grants }: Head, owner: Owner): boolean {
  if (!Array.isArray(agents) || owner.agents.some((agent) => agents.includes(agent))) return false;
  return grants !== owner.grants || agents.some(owner.hasAgent);
}

/** A store can drop only its last pieces, and those among them that are still used must then be written again. */
function piecesToKeep(stored: readonly PagedBytes[], used: ReadonlySet<PagedBytes>): readonly PagedBytes[] {
  let [count, gain] = [stored.length, 0];
  for (let place = stored.length - 1; place >= 0; place--) {
    const piece = stored[place] as PagedBytes;
    const cost = PIECE_OVERHEAD_BYTES + piece.size;
    gain += used.has(piece) ? -MAX_WASTE * cost : cost;
    if (gain > 0 && !used.has(piece)) count = place;
  }
  return stored.slice(0, count);
}

function headOf(checkpoint: Checkpoint, { codec, grants, agents }: Owner): Uint8Array {
  const { pieces, earlier } = checkpoint;
  const places = new Map(pieces.map((piece, place) => [piece, place]));
  const stored = ({ image, loss, logLength }: TurnEnd): StoredEnd => ({
    loss: loss ?? null,
    logLength,
    image: image ? codec.describe(image, (piece) => places.get(piece) as number) : null,
  });
  const head: Head = {
    ...codec.compatibility,
    grants,
    agents,
    checksums: pieces.map(checksumOf),
    ...stored(checkpoint),
    earlier: earlier && stored(earlier),
  };
  const text = Buffer.from(JSON.stringify(head));
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(text));
  return Buffer.concat([checksum, text]);
}

function checkpointOf(head: Head, version: string, pieces: readonly PagedBytes[], codec: ImageCodec): Checkpoint {
  if (pieces.map(checksumOf).join() !== head.checksums.join()) throw new Error("a checksum differs");
  const end = endOf(head, pieces, codec);
  try {
    return { ...end, version, pieces, earlier: head.earlier && endOf(head.earlier, pieces, codec) };
  } catch {
    // The earlier image may not fit in limits that have been lowered, which is no reason to lose the latest.
    return { ...end, version, pieces };
  }
}

function endOf({ image, loss, logLength }: StoredEnd, pieces: readonly PagedBytes[], codec: ImageCodec): TurnEnd {
  // Each piece is used once, so that a small image cannot stand for a huge one.
  const unclaimed = new Map(pieces.entries());
  const claim = (place: number): PagedBytes => {
    const piece = unclaimed.get(place);
    if (!piece) throw new Error("a piece is missing");
    unclaimed.delete(place);
    return piece;
  };
  return { image: image ? codec.restore(image, claim) : undefined, loss: loss ?? undefined, logLength };
}
