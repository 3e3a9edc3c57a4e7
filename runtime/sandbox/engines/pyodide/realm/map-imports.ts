import { errnoError } from "../../../files/errno.js";
import { LOCK, LOCK_BYTE, OPEN } from "../../../files/requests.js";
import { type AddressSpace, WASM_PAGE_BYTES } from "../../wasm/realm/address-space.js";
import { askFilesOf, reportingErrors } from "../../wasm/realm/file-calls.js";
import type { Host, ImportTable } from "../../wasm/realm/host.js";
import type { CApi } from "./c-api.js";
import { transferOf } from "./transfer.js";

const PROT_WRITE = 2;
const MAP_PRIVATE = 2;
const BLOCK_BYTES = 2 ** 20;
/** A shared map locks this byte, since a second session's copy would not see its changes. */
const CLAIM = [LOCK_BYTE.map, LOCK_BYTE.map + 1] as const;
/** A shared map's header ends with the map's length and this tag, which no block of the allocator has before it. */
const [HEADER_BYTES, HEADER_TAG] = [64, -1];

/**
 * A map of a file is a copy of it in memory. A *shared* one can be written, and its changes go back through its
 * descriptor when it is synced or ends. A second copy follows it, which tells what the changes are.
 */
export function mapImports(space: AddressSpace<CApi>, host: Host): ImportTable {
  const [ask, transfer] = [askFilesOf(host), transferOf(host)];

  function load(fd: number, offset: number, length: number, alignment: number, blockBytes: number, start = 0): number {
    const block = blockBytes < 2 ** 31 ? space.api().emscripten_builtin_memalign(alignment, blockBytes) : 0;
    if (block === 0) throw errnoError("ENOMEM");
    transfer("read", fd, offset, space.bytes(block + start, length).fill(0));
    return block + start;
  }

  function loadShared(fd: number, offset: number, length: number): number {
    if ((ask("flags", fd) & OPEN.accessMask) !== OPEN.readWrite) throw errnoError("EACCES");
    if (ask("lock", fd, LOCK.exclusive, ...CLAIM, false) !== LOCK.none) throw errnoError("EBUSY");
    const address = load(fd, offset, length, HEADER_BYTES, HEADER_BYTES + 2 * length, HEADER_BYTES);
    space.bytes(address + length, length).set(space.bytes(address, length));
    space.setWords(address - 8, length, HEADER_TAG);
    return address;
  }

  /** A map in an image of format 1 has no header, and no second copy. */
  function hasHeader(address: number): boolean {
    return space.word(address - 4) === HEADER_TAG;
  }

  function sync(address: number, length: number, fd: number, offset: number): void {
    if (!hasHeader(address)) {
      transfer("write", fd, offset, space.bytes(address, length));
      return;
    }
    const second = address + space.word(address - 8);
    for (let start = 0; start < length; start += BLOCK_BYTES) {
      const size = Math.min(length - start, BLOCK_BYTES);
      writeChanges(fd, offset + start, space.bytes(address + start, size), space.bytes(second + start, size));
    }
  }

  /** Writes only the bytes that were changed in the map, so that what was written to the file meanwhile stays. */
  function writeChanges(fd: number, offset: number, map: Uint8Array, before: Uint8Array): void {
    let [first, end] = [0, map.length];
    while (first < end && map[first] === before[first]) first++;
    while (end > first && map[end - 1] === before[end - 1]) end--;
    if (first === end) return;
    const merged = new Uint8Array(end - first);
    transfer("read", fd, offset + first, merged);
    for (let index = first; index < end; index++) {
      if (map[index] !== before[index]) merged[index - first] = map[index] as number;
    }
    transfer("write", fd, offset + first, merged);
    before.set(map);
  }

  return reportingErrors(-1, {
    _mmap_js(length: number, protection: number, flags: number, fd: number, offset: bigint, owned: number, at: number) {
      const shared = isShared(protection, flags);
      const from = Number(offset);
      space.setWords(at, shared ? loadShared(fd, from, length) : load(fd, from, length, WASM_PAGE_BYTES, length));
      // C frees a map that it owns by its address, which for a shared one is not its block's.
      space.setWords(owned, shared ? 0 : 1);
      return 0;
    },
    _msync_js(address: number, length: number, protection: number, flags: number, fd: number, offset: bigint) {
      if (isShared(protection, flags)) sync(address, length, fd, Number(offset));
      return 0;
    },
    _munmap_js(address: number, length: number, protection: number, flags: number, fd: number, offset: bigint) {
      if (!isShared(protection, flags)) return 0;
      try {
        sync(address, length, fd, Number(offset));
        return 0;
      } finally {
        if (hasHeader(address)) space.api().free(address - HEADER_BYTES);
        ask("lock", fd, LOCK.none, ...CLAIM, false);
      }
    },
  });
}

function isShared(protection: number, flags: number): boolean {
  return (protection & PROT_WRITE) !== 0 && (flags & MAP_PRIVATE) === 0;
}
