import { ERRNO } from "../../../files/errno.js";
import { AT_CURSOR, OPEN } from "../../../files/requests.js";
import { type AddressSpace, cString, WASM_PAGE_BYTES } from "../../wasm/realm/address-space.js";
import { askFilesOf, failing, reportingErrors, succeeded, whenReady } from "../../wasm/realm/file-calls.js";
import type { Host, ImportTable } from "../../wasm/realm/host.js";
import type { CApi } from "./c-api.js";
import { mixForScrypt, SCRYPT_FD } from "./scrypt.js";

const FCNTL = { duplicate: 0, getFlags: 3, getLock: 12, duplicateCloseOnExec: 1030 } as const;
const F_UNLCK = 2;
const WASI_REGULAR_FILE = 4;
const DIRENT_BYTES = 280;
const NAME_BYTES = 256;
const PROT_WRITE = 2;
const MAP_PRIVATE = 2;

/** The system calls on an open file. */
export function descriptorImports(space: AddressSpace<CApi>, host: Host): ImportTable {
  const ask = askFilesOf(host);

  /** Moves bytes until the buffer is done or the file has no more. An error after some progress is left for next time. */
  function transfer(direction: "read" | "write", fd: number, position: number, bytes: Uint8Array): number {
    if (fd === SCRYPT_FD) return mixForScrypt(bytes);
    let done = 0;
    while (done < bytes.length) {
      const at = position === AT_CURSOR ? position : position + done;
      const moved = whenReady(() => host[direction](fd, at, done === 0 ? bytes : bytes.subarray(done)));
      if (moved <= 0) return done || succeeded(moved);
      done += moved;
    }
    return done;
  }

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

  function writeBack(address: number, length: number, protection: number, flags: number, fd: number, offset: bigint) {
    if (protection & PROT_WRITE && !(flags & MAP_PRIVATE)) {
      transfer("write", fd, Number(offset), space.bytes(address, length));
    }
    return 0;
  }

  /** The parent has made every earlier write by the time it answers, so there is only the descriptor to check. */
  function sync(fd: number): number {
    ask("flags", fd);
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
      const flags = ask("flags", fd);
      if (command === FCNTL.getLock) space.setShort(space.word(rest), F_UNLCK);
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
    _mmap_js(length: number, protection: number, flags: number, fd: number, offset: bigint, owned: number, at: number) {
      const writesBack = protection & PROT_WRITE && !(flags & MAP_PRIVATE);
      if (writesBack && (ask("flags", fd) & OPEN.accessMask) !== OPEN.readWrite) return -ERRNO.EACCES;
      const address = space.api().emscripten_builtin_memalign(WASM_PAGE_BYTES, length);
      if (address === 0) return -ERRNO.ENOMEM;
      transfer("read", fd, Number(offset), space.bytes(address, length).fill(0));
      space.setWords(owned, 1);
      space.setWords(at, address);
      return 0;
    },
    _msync_js: writeBack,
    _munmap_js: writeBack,
  });

  return { ...wasi, ...linux };
}
