import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { NO_BYTES } from "../engines/frame.js";
import { isWithin } from "../grants/mount-paths.js";
import { errnoError } from "./errno.js";
import { FILE_TYPE, FIXED_EPOCH_MS, type FileStatus, type FolderEntry } from "./requests.js";
import { type OpenFile, opensToChange, type Volume } from "./volume.js";

export const STANDARD_STREAMS: readonly string[] = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];

/** What reading each device gives. All of them discard what is written. */
const DEVICES = new Map<string, (length: number) => Uint8Array>([
  ...[...STANDARD_STREAMS, "/dev/null"].map((path) => [path, () => NO_BYTES] as const),
  ["/dev/zero", (length) => new Uint8Array(length)],
  ["/dev/random", (length) => randomBytes(length)],
  ["/dev/urandom", (length) => randomBytes(length)],
]);

/** All that lies outside the mounts: a few devices, and the folders that lead to them and to the mounts. */
export class RootVolume implements Volume {
  readonly changes = undefined;
  readonly #leaves: readonly string[];

  constructor(mountPaths: readonly string[]) {
    this.#leaves = [...mountPaths, ...DEVICES.keys()];
  }

  status(path: string): FileStatus {
    const leaf = this.#leaves.findIndex((candidate) => isWithin(path, candidate));
    if (leaf < 0) throw errnoError("ENOENT");
    const mode = DEVICES.has(path) ? FILE_TYPE.device | 0o666 : FILE_TYPE.folder | 0o555;
    return { mode, size: 0, inode: leaf * 4096 + path.length, modifiedMs: FIXED_EPOCH_MS };
  }

  /** The next step from a folder toward each mount or device below it. */
  list(path: string): FolderEntry[] {
    const below = this.#leaves.filter((leaf) => leaf !== path && isWithin(path, leaf));
    const names = new Set(below.map((leaf) => posix.relative(path, leaf).split("/")[0] ?? ""));
    return [...names].map((name) => [name, this.status(posix.join(path, name)).mode]);
  }

  readLink(path: string): string {
    this.status(path);
    throw errnoError("EINVAL");
  }

  open(path: string, flags: number): OpenFile {
    const device = DEVICES.get(path);
    if (!device && opensToChange(flags)) {
      this.status(posix.dirname(path));
      throw errnoError("EROFS");
    }
    const status = this.status(path);
    return {
      status: () => status,
      read: (_position, length) => device?.(length) ?? NO_BYTES,
      write: (_position, bytes) => bytes.length,
      truncate() {},
      close() {},
    };
  }
}
