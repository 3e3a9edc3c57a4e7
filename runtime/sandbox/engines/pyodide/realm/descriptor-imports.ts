import { ERRNO } from "../../../files/errno.js";
import { AT_CURSOR, LOCK, LOCK_BYTE, SEEK } from "../../../files/requests.js";
import { type AddressSpace, cString } from "../../wasm/realm/address-space.js";
import { askFilesOf, failing, reportingErrors } from "../../wasm/realm/file-calls.js";
import type { Host, ImportTable } from "../../wasm/realm/host.js";
import type { CApi } from "./c-api.js";
import { transferOf } from "./transfer.js";

const FCNTL = {
  duplicate: 0,
  getFlags: 3,
  getLock: 12,
  setLock: 13,
  awaitLock: 14,
  duplicateCloseOnExec: 1030,
} as const;
const LOCK_POLL_MS = 2;
const WASI_REGULAR_FILE = 4;
const DIRENT_BYTES = 280;
const NAME_BYTES = 256;

/** The system calls on an open file. */
export function descriptorImports(space: AddressSpace<CApi>, host: Host): ImportTable {
  const [ask, transfer] = [askFilesOf(host), transferOf(host)];

  function vectored(direction: "read" | "write") {
    return (fd: number, vectors: number, count: number, position: number | bigint, totalAt: number): number => {
      let total = 0;
      for (let vector = vectors; vector < vectors + 8 * count; vector += 8) {
        const bytes = space.bytes(space.word(vector), space.word(vector + 4));
        const moved = transfer(direction, fd, position === AT_CURSOR ? AT_CURSOR : Number(position) + total, bytes);
        total += moved;
        if (moved < bytes.length) break;
      }
      space.setWords(totalAt, total);
      return 0;
    };
  }

  /** The parent has made every earlier write by the time it answers, so there is only the descriptor to check. */
  function sync(fd: number): number {
    ask("flags", fd);
    return 0;
  }

  /** `request` is the address of a `struct flock`. */
  function lock(fd: number, command: number, request: number): number {
    const [type, whence] = [space.word(request) & 0xffff, space.word(request) >>> 16];
    const origin = whence === SEEK.end ? ask("status", fd, "", true).size : whence && ask("seek", fd, 0, whence);
    const [from, length] = [origin + space.long(request + 8), space.long(request + 16)];
    const [start, end] = length < 0 ? [from + length, from] : [from, length > 0 ? from + length : LOCK_BYTE.map];
    const attempt = (): number =>
      ask("lock", fd, type, start, Math.min(end, Number.MAX_SAFE_INTEGER), command === FCNTL.getLock);
    if (command === FCNTL.getLock) space.setShort(request, attempt());
    else if (command === FCNTL.setLock) return attempt() === LOCK.none ? 0 : -ERRNO.EAGAIN;
    else while (attempt() !== LOCK.none) host.sleep(LOCK_POLL_MS);
    return 0;
  }

  const [read, write] = [vectored("read"), vectored("write")];
  const wasi = reportingErrors(1, {
    fd_read: (fd: number, vectors: number, count: number, total: number) => read(fd, vectors, count, AT_CURSOR, total),
    fd_write: (fd: number, vectors: number, count: number, total: number) =>
      write(fd, vectors, count, AT_CURSOR, total),
    fd_pread: read,
    fd_pwrite: write,
    fd_close: (fd: number) => ask("close", fd),
    fd_sync: sync,
    fd_seek(fd: number, offset: bigint, whence: number, into: number) {
      space.setLong(into, ask("seek", fd, Number(offset), whence));
      return 0;
    },
    fd_fdstat_get(fd: number, into: number) {
      ask("flags", fd);
      space.setWords(into, WASI_REGULAR_FILE, 0, 0, 0, 0, 0);
      return 0;
    },
  });

  const linux = reportingErrors(-1, {
    __syscall_dup: (fd: number) => ask("duplicate", fd, 0, false),
    __syscall_dup3: (fd: number, to: number) => ask("duplicate", fd, to, true),
    __syscall_ftruncate64: (fd: number, size: bigint) => ask("truncate", fd, Number(size)),
    __syscall_fdatasync: sync,
    __syscall_fadvise64: () => 0,
    __syscall_fallocate: failing("ENOSYS"),
    __syscall_ioctl(fd: number) {
      ask("flags", fd);
      return -ERRNO.ENOTTY;
    },
    __syscall_pipe: failing("ENOSYS"),
    // Pyodide asks this first, in case the descriptor is a socket.
    _try_fcntl64: () => 0,

    __syscall_fcntl64(fd: number, command: number, rest: number) {
      if (command === FCNTL.duplicate || command === FCNTL.duplicateCloseOnExec) {
        return ask("duplicate", fd, space.word(rest), false);
      }
      if (command >= FCNTL.getLock && command <= FCNTL.awaitLock) return lock(fd, command, space.word(rest));
      const flags = ask("flags", fd);
      return command === FCNTL.getFlags ? flags : 0;
    },
    __syscall_getdents64(fd: number, into: number, size: number) {
      const entries = ask("list", fd, Math.floor(size / DIRENT_BYTES));
      const bytes = space.bytes(into, size);
      for (const [index, [name, type]] of entries.entries()) {
        const entry = index * DIRENT_BYTES;
        space.setWords((into >>> 0) + entry, 1, 0, 0, 0, DIRENT_BYTES | ((type >> 12) << 16));
        const text = cString(name);
        // A view of a small array costs more than all the rest, so one is made only for a name that must be cut.
        bytes.set(text.length > NAME_BYTES ? text.subarray(0, NAME_BYTES) : text, entry + 19);
      }
      return entries.length * DIRENT_BYTES;
    },
  });

  return { ...wasi, ...linux };
}
