import { ERRNO } from "../../../files/errno.js";
import { AT_CWD, FIXED_EPOCH_MS, OPEN } from "../../../files/requests.js";
import { type AddressSpace, cString } from "../../wasm/realm/address-space.js";
import { askFilesOf, failing, reportingErrors } from "../../wasm/realm/file-calls.js";
import type { Host, ImportTable } from "../../wasm/realm/host.js";
import type { CApi } from "./c-api.js";

const AT_SYMLINK_NOFOLLOW = 0x100;
const AT_REMOVEDIR = 0x200;
const W_OK = 2;
/** What the umask of 022 leaves. It is the mode of a new folder, unless less is asked for. */
const PERMITTED_BITS = 0o755;
const FILE_MODE = 0o644;
const UTIME_NOW = 2 ** 30 - 1;
const UTIME_OMIT = 2 ** 30 - 2;

/** Of a 64-bit integer. Its low word is what a store of the integer itself keeps. */
function highWord(value: number): number {
  return Math.floor(value / 2 ** 32);
}

/** The system calls that name a file. Each only translates: the parent decides. */
export function pathImports(space: AddressSpace<CApi>, host: Host): ImportTable {
  const ask = askFilesOf(host);
  const text = (address: number): string => space.path(address);

  const isMissing = (at: number, path: string): boolean =>
    JSON.parse(host.file("access", JSON.stringify([at, path, false]))) === -ERRNO.ENOENT;

  function status(at: number, path: string, follow: boolean, into: number): number {
    const { device, mode, size, inode, modifiedMs } = ask("status", at, path, follow);
    const seconds = Math.floor(modifiedMs / 1000);
    const time = [seconds, highWord(seconds), (modifiedMs - seconds * 1000) * 1e6, 0];
    space.setWords(into, device, mode, 1, 0, 0, 0, size, highWord(size), 4096, Math.ceil(size / 512));
    space.setWords(into + 40, ...time, ...time, ...time, inode, highWord(inode));
    return 0;
  }

  return reportingErrors(-1, {
    __syscall_openat(at: number, path: number, flags: number, rest: number) {
      const mode = flags & OPEN.create ? space.word(rest) & PERMITTED_BITS : FILE_MODE;
      const setsMode = mode !== FILE_MODE && isMissing(at, text(path));
      const fd = ask("open", at, text(path), flags);
      if (setsMode) ask("setMode", fd, "", mode);
      return fd;
    },
    __syscall_stat64: (path: number, into: number) => status(AT_CWD, text(path), true, into),
    __syscall_lstat64: (path: number, into: number) => status(AT_CWD, text(path), false, into),
    __syscall_fstat64: (fd: number, into: number) => status(fd, "", true, into),
    __syscall_newfstatat: (at: number, path: number, into: number, flags: number) =>
      status(at, text(path), !(flags & AT_SYMLINK_NOFOLLOW), into),
    __syscall_faccessat: (at: number, path: number, mode: number) => ask("access", at, text(path), (mode & W_OK) !== 0),
    __syscall_mkdirat(at: number, path: number, requested: number) {
      const mode = requested & PERMITTED_BITS;
      ask("makeFolder", at, text(path));
      return mode === PERMITTED_BITS ? 0 : ask("setMode", at, text(path), mode);
    },
    __syscall_rmdir: (path: number) => ask("remove", AT_CWD, text(path), true),
    __syscall_unlinkat: (at: number, path: number, flags: number) =>
      ask("remove", at, text(path), (flags & AT_REMOVEDIR) !== 0),
    __syscall_renameat: (at: number, path: number, toAt: number, toPath: number) =>
      ask("rename", at, text(path), toAt, text(toPath)),
    __syscall_chmod: (path: number, mode: number) => ask("setMode", AT_CWD, text(path), mode),
    __syscall_fchmod: (fd: number, mode: number) => ask("setMode", fd, "", mode),
    __syscall_fchmodat2: (at: number, path: number, mode: number) => ask("setMode", at, text(path), mode),
    __syscall_chdir: (path: number) => ask("changeFolder", AT_CWD, text(path)),
    __syscall_fchdir: (fd: number) => ask("changeFolder", fd, ""),

    __syscall_getcwd(into: number, size: number) {
      const path = cString(ask("workingFolder"));
      if (path.length > size) return -ERRNO.ERANGE;
      space.bytes(into, size).set(path);
      return path.length;
    },
    __syscall_readlinkat(at: number, path: number, into: number, size: number) {
      const target = cString(ask("readLink", at, text(path)))
        .subarray(0, -1)
        .subarray(0, size);
      space.bytes(into, size).set(target);
      return target.length;
    },
    __syscall_truncate64(path: number, size: bigint) {
      const fd = ask("open", AT_CWD, text(path), OPEN.writeOnly);
      try {
        return ask("truncate", fd, Number(size));
      } finally {
        ask("close", fd);
      }
    },
    __syscall_utimensat(at: number, path: number, times: number) {
      const nanoseconds = times ? space.word(times + 24) : UTIME_NOW;
      if (nanoseconds === UTIME_OMIT) return 0;
      const timeMs =
        nanoseconds === UTIME_NOW
          ? (host.wallClockMs() ?? FIXED_EPOCH_MS)
          : Number(space.view.getBigInt64((times >>> 0) + 16, true)) * 1000 + Math.floor(nanoseconds / 1e6);
      return ask("setModified", at, path ? text(path) : "", timeMs);
    },

    __syscall_symlinkat: failing("EPERM"),
    __syscall_mknodat: failing("EPERM"),
    __syscall_fchown32: failing("EACCES"),
    __syscall_fchownat: failing("EPERM"),
    __syscall_statfs64: failing("ENOSYS"),
    __syscall_fstatfs64: failing("ENOSYS"),
  });
}
