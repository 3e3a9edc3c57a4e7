// A session's descriptors and /tmp as JSON. The contents of files lie apart, and are named by their places.

import type { JsonSchema } from "../../core/json-schema.js";
import { type Description, MAX_DESCRIPTORS, STANDARD_DESCRIPTORS } from "../files/descriptors.js";
import { ENTRY_BYTES } from "../files/disk-quota.js";
import type { FileState } from "../files/file-system.js";
import { type MemoryNode, type MemoryTree, NO_DATA, ROOT } from "../files/memory-volume.js";
import { isFolder } from "../files/volume.js";
import { isWithin, TMP } from "../grants/mount-paths.js";
import type { PagedBytes } from "../memory/paged-bytes.js";
import { COUNT, listOf, objectOf } from "./head-schema.js";

interface StoredNode {
  readonly inode: number;
  readonly mode: number;
  readonly modifiedMs: number;
  readonly linked: boolean;
  /** `null` for an empty file or a folder. */
  readonly place: number | null;
  readonly entries: readonly { readonly name: string; readonly inode: number }[];
}

export interface StoredFiles {
  readonly cwd: string;
  readonly open: readonly (Description & { readonly fds: readonly number[] })[];
  readonly nodes: readonly StoredNode[];
  readonly nextInode: number;
  readonly locks?: FileState["locks"];
}

const NUMBER: JsonSchema = { type: "number" };
const BOOLEAN: JsonSchema = { type: "boolean" };
const PATH: JsonSchema = { type: "string", pattern: "^/" };

const LOCKED_RANGE = objectOf({ start: COUNT, end: COUNT, type: COUNT });
const KEPT_LOCKS = objectOf({ fd: COUNT, ranges: listOf(LOCKED_RANGE), stamp: { type: "string" } });

export const STORED_FILES: JsonSchema = objectOf(
  {
    cwd: PATH,
    open: listOf(
      objectOf(
        {
          fds: listOf({ ...COUNT, maximum: MAX_DESCRIPTORS - 1 }),
          path: PATH,
          position: COUNT,
          flags: { type: "integer" },
          inode: NUMBER,
          folder: BOOLEAN,
        },
        {
          identity: { type: "string" },
          detached: objectOf({ path: PATH, identity: { type: "string" }, size: COUNT, checksum: COUNT }),
          original: objectOf({ path: PATH, identity: { type: "string" }, isLocked: BOOLEAN }),
          lostLock: PATH,
          listing: listOf(listOf({ type: ["string", "integer"] })),
        },
      ),
    ),
    nodes: listOf(
      objectOf({
        inode: COUNT,
        mode: COUNT,
        modifiedMs: NUMBER,
        linked: BOOLEAN,
        place: { ...COUNT, type: ["integer", "null"] },
        entries: listOf(objectOf({ name: { type: "string", pattern: "^[^/]+$", maxLength: 255 }, inode: COUNT })),
      }),
    ),
    nextInode: COUNT,
  },
  { locks: listOf(KEPT_LOCKS) },
);

export function storedFilesOf(
  { cwd, descriptors, tmp, locks }: FileState,
  placeOf: (data: PagedBytes) => number,
): StoredFiles {
  const open = [...new Set(descriptors.values())].map((description) => ({
    ...description,
    fds: [...descriptors.keys()].filter((fd) => descriptors.get(fd) === description),
  }));
  const nodes = [...tmp.nodes].map(([inode, { mode, modifiedMs, linked, data, entries }]) => ({
    inode,
    mode,
    modifiedMs,
    linked,
    place: data.size > 0 ? placeOf(data) : null,
    entries: [...entries].map(([name, child]) => ({ name, inode: child })),
  }));
  return { cwd, open, nodes, nextInode: tmp.nextInode, locks };
}

/** Throws unless the file system could have reached this state. Grants are checked again when a descriptor is used. */
export function fileStateOf(stored: StoredFiles, dataAt: (place: number) => PagedBytes, tmpBytes: number): FileState {
  const tmp = treeOf(stored, dataAt);
  if (tmp.usedBytes > tmpBytes) throw new Error("/tmp is too large");
  const descriptors = new Map<number, Description>();
  for (const { fds, ...description } of stored.open) {
    if (isWithin(TMP, description.path) && !tmp.nodes.has(description.inode)) throw new Error("a file is missing");
    for (const fd of fds) descriptors.set(fd, description);
  }
  for (const [fd, { path }] of STANDARD_DESCRIPTORS) {
    if (descriptors.get(fd)?.path !== path) throw new Error("a standard stream is missing");
  }
  return { cwd: stored.cwd, descriptors, tmp, locks: stored.locks };
}

function treeOf({ nodes: stored, nextInode }: StoredFiles, dataAt: (place: number) => PagedBytes): MemoryTree {
  const nodes = new Map<number, MemoryNode>();
  let usedBytes = -ENTRY_BYTES;
  for (const { inode, place, entries, ...status } of stored) {
    if (nodes.has(inode) || inode >= nextInode) throw new Error("an inode is out of order");
    const data = place === null ? NO_DATA : dataAt(place);
    const children = new Map(entries.map((entry) => [entry.name, entry.inode]));
    nodes.set(inode, { ...status, data, entries: children });
    usedBytes += ENTRY_BYTES + data.size;
  }
  const root = nodes.get(ROOT);
  if (!root?.linked || !isFolder(root)) throw new Error("/tmp is no folder");
  const reached = new Set([ROOT]);
  for (const parent of reached) {
    for (const inode of nodes.get(parent)?.entries.values() ?? []) {
      if (reached.has(inode) || !nodes.get(inode)?.linked) throw new Error("/tmp is no tree");
      reached.add(inode);
    }
  }
  return { nodes, nextInode, usedBytes };
}
