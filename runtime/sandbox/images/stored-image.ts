// An image as a store holds it. Its stored layers are pieces: the heap's layers and the files in /tmp, in the order
// that they were first saved. Its head is a checksum and then JSON, which says what each piece is.

import { randomUUID } from "node:crypto";
import { crc32 } from "node:zlib";
import type { StoredImage } from "../../core/store.js";
import { validate } from "../../values/validate.js";
import { type Image, LOSS_NOTICES, type Loss } from "./image.js";
import { COUNT, fileStateOf, listOf, objectOf, STORED_FILES, type StoredFiles, storedFilesOf } from "./stored-files.js";

/** What a piece costs a store beside its bytes. */
const PIECE_OVERHEAD_BYTES = 256;
/** Pieces that are no longer used stay in place, until they come to this share of the others. */
const MAX_WASTE = 0.5;
const CHECKSUM_BYTES = 4;

/** What must be the same for an image to be loaded. Each key names the loss when it is not. */
export interface Compatibility {
  readonly protocol: number;
  readonly pyodide: string;
  readonly grants: string;
}

/** A session at the end of a turn. */
export interface Snapshot {
  readonly image: Image | undefined;
  /** A loss that the session has not been told of yet. */
  readonly loss: Loss | undefined;
  /** The image holds every call whose result is among this many events of the log. */
  readonly logLength: number;
}

interface Piece {
  /** What the image refers to, of which `bytes` is the part in use. */
  readonly source: Uint8Array;
  readonly bytes: Uint8Array;
  checksum?: number;
}

/** A snapshot that the store holds. */
export interface SavedSnapshot extends Snapshot {
  readonly version: string;
  readonly pieces: readonly Piece[];
}

interface Head extends Compatibility {
  readonly loss: Loss | null;
  readonly logLength: number;
  readonly checksums: readonly number[];
  readonly image: (Pick<Image, "bases" | "startedAtMs"> & { layers: readonly number[]; files: StoredFiles }) | null;
}

const HEAD = objectOf({
  protocol: COUNT,
  pyodide: { type: "string" },
  grants: { type: "string" },
  loss: { enum: [null, ...Object.keys(LOSS_NOTICES)] },
  logLength: COUNT,
  checksums: listOf(COUNT),
  image: {
    ...objectOf({
      bases: listOf({ type: "string", pattern: "^[0-9a-f]{64}$" }),
      startedAtMs: { type: "number" },
      layers: { ...listOf(COUNT), minItems: 1 },
      files: STORED_FILES,
    }),
    type: ["object", "null"],
  },
});

export function encodeSnapshot(
  snapshot: Snapshot,
  compatibility: Compatibility,
  before: SavedSnapshot | undefined,
): { saved: SavedSnapshot; stored: StoredImage; keptLayers: number } {
  const used = piecesOf(snapshot.image);
  const kept = piecesToKeep(before?.pieces ?? [], used);
  for (const { source } of kept) used.delete(source);
  const saved = { ...snapshot, version: randomUUID(), pieces: [...kept, ...used.values()] };
  const stored: StoredImage = {
    version: saved.version,
    bases: snapshot.image?.bases ?? [],
    layers: saved.pieces.map(({ bytes }) => bytes),
    // A store in memory seldom reads this, and so saves without passing over any piece's bytes.
    get head() {
      return headOf(saved, compatibility);
    },
  };
  return { saved, stored, keptLayers: kept.length };
}

/** Nothing in `stored` is trusted. The heap's layers are checked further by the worker that loads them. */
export function decodeSnapshot(stored: StoredImage, wanted: Compatibility, tmpBytes: number): SavedSnapshot | Loss {
  try {
    const bytes = Buffer.from(stored.head);
    const text = bytes.subarray(CHECKSUM_BYTES);
    if (bytes.readUInt32LE() !== crc32(text)) return "damaged";
    const parsed = JSON.parse(text.toString());
    // This comes first, because another protocol's head may have another shape.
    const changed = (["protocol", "pyodide", "grants"] as const).find((key) => parsed[key] !== wanted[key]);
    if (changed) return changed;
    const checked = validate(HEAD, parsed);
    return checked.ok ? snapshotOf(checked.value as unknown as Head, stored, tmpBytes) : "damaged";
  } catch {
    return "damaged";
  }
}

function piecesOf(image: Image | undefined): Map<Uint8Array, Piece> {
  const pieces = new Map<Uint8Array, Piece>();
  for (const layer of image?.layers ?? []) pieces.set(layer, { source: layer, bytes: layer });
  for (const { data, size } of image?.files.tmp.nodes.values() ?? []) {
    if (size > 0) pieces.set(data, { source: data, bytes: data.subarray(0, size) });
  }
  return pieces;
}

function piecesToKeep(stored: readonly Piece[], used: ReadonlyMap<Uint8Array, Piece>): readonly Piece[] {
  const costOf = (pieces: readonly Piece[]): number =>
    pieces.reduce((total, { bytes }) => total + PIECE_OVERHEAD_BYTES + bytes.length, 0);
  const unused = stored.filter(({ source }) => !used.has(source));
  const [first] = unused;
  return first && costOf(unused) > MAX_WASTE * costOf([...used.values()])
    ? stored.slice(0, stored.indexOf(first))
    : stored;
}

function headOf({ image, loss, logLength, pieces }: SavedSnapshot, compatibility: Compatibility): Uint8Array {
  const places = new Map(pieces.map(({ source }, place) => [source, place]));
  const placeOf = (source: Uint8Array): number => places.get(source) as number;
  const head: Head = {
    ...compatibility,
    loss: loss ?? null,
    logLength,
    checksums: pieces.map(checksumOf),
    image: image ? { ...image, layers: image.layers.map(placeOf), files: storedFilesOf(image.files, placeOf) } : null,
  };
  const text = Buffer.from(JSON.stringify(head));
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(text));
  return Buffer.concat([checksum, text]);
}

function snapshotOf(head: Head, { version, layers }: StoredImage, tmpBytes: number): SavedSnapshot {
  const pieces = layers.map((layer): Piece => {
    // A file is cloned, buffer and all, when it changes, so it must not be a view of something larger.
    const isWhole = layer.length === layer.buffer.byteLength;
    const bytes = isWhole ? new Uint8Array(layer.buffer) : new Uint8Array(layer);
    return { source: bytes, bytes };
  });
  if (pieces.map(checksumOf).join() !== head.checksums.join()) throw new Error("a checksum differs");
  // Each piece is used once, so that a small image cannot stand for a huge one.
  const unclaimed = new Map(pieces.entries());
  const claim = (place: number): Uint8Array => {
    const piece = unclaimed.get(place);
    if (!piece) throw new Error("a piece is missing");
    unclaimed.delete(place);
    return piece.source;
  };
  const image = head.image && {
    ...head.image,
    layers: head.image.layers.map(claim),
    files: fileStateOf(head.image.files, claim, tmpBytes),
  };
  return { version, pieces, image: image ?? undefined, loss: head.loss ?? undefined, logLength: head.logLength };
}

function checksumOf(piece: Piece): number {
  piece.checksum ??= crc32(piece.bytes);
  return piece.checksum;
}
