// What an engine may ask of the host's file system. Flags and modes have Emscripten's values on every host.

export const OPEN = {
  accessMask: 3,
  readOnly: 0,
  writeOnly: 1,
  readWrite: 2,
  create: 0o100,
  exclusive: 0o200,
  truncate: 0o1000,
  append: 0o2000,
  directory: 0o200000,
  noFollow: 0o400000,
} as const;

export const FILE_TYPE = {
  mask: 0o170000,
  device: 0o020000,
  folder: 0o040000,
  file: 0o100000,
  link: 0o120000,
} as const;
export const SEEK = { start: 0, current: 1, end: 2 } as const;
export const LOCK = { shared: 0, exclusive: 1, none: 2 } as const;
/** Bytes that no file has. A lock on one stands for a lock of another kind, and a lock to a file's end stops before them. */
export const LOCK_BYTE = { map: 2 ** 52, flock: 2 ** 52 + 1 } as const;

/** In place of a folder's descriptor: the working directory. */
export const AT_CWD = -100;
/** In place of a position: the descriptor's own, which then advances. */
export const AT_CURSOR = -1;
/** The most that one read or write moves. */
export const MAX_TRANSFER_BYTES = 2 ** 20;
/** The most that a worker is shown in one reply, before the code asks for it. */
export const AHEAD = {
  files: 64,
  /** Of one file. A pipe holds this much, so the parent can deliver it while the code is busy. */
  fileBytes: 2 ** 17,
  totalBytes: 2 ** 19,
  /** Of a folder. */
  entries: 1024,
  subfolders: 256,
} as const;
/** The time that a sandbox without a clock shows. Zip files hold no date before 1980. */
export const FIXED_EPOCH_MS = Date.UTC(2000, 0, 1);

export interface FileStatus {
  readonly mode: number;
  readonly size: number;
  readonly inode: number;
  readonly modifiedMs: number;
}

export type FolderEntry = readonly [name: string, type: number];

/** A place is a path relative to the descriptor `at`; the empty path is that descriptor's own file. */
export interface FileOperations {
  open(at: number, path: string, flags: number): number;
  close(fd: number): number;
  /** Uses the lowest free descriptor from `lowest` up, or with `exact` replaces that one. */
  duplicate(fd: number, lowest: number, exact: boolean): number;
  flags(fd: number): number;
  read(fd: number, length: number, position: number): Uint8Array;
  /** Answers with a stream's number when the bytes belong in stdout or stderr, which the engine holds. */
  write(fd: number, position: number, bytes: Uint8Array): number | { readonly stream: 1 | 2 };
  seek(fd: number, offset: number, whence: number): number;
  truncate(fd: number, size: number): number;
  /** Gives the type of another owner's lock that is in the way, or `none`. The type `none` unlocks. */
  lock(fd: number, type: number, start: number, end: number, onlyAsks: boolean): number;
  list(fd: number, count: number): readonly FolderEntry[];
  status(at: number, path: string, follow: boolean): DeviceStatus;
  access(at: number, path: string, write: boolean): number;
  readLink(at: number, path: string): string;
  makeFolder(at: number, path: string): number;
  remove(at: number, path: string, folder: boolean): number;
  rename(at: number, path: string, toAt: number, toPath: string): number;
  setMode(at: number, path: string, mode: number): number;
  setModified(at: number, path: string, timeMs: number): number;
  changeFolder(at: number, path: string): number;
  workingFolder(): string;
}

export type DeviceStatus = FileStatus & { readonly device: number };

/** A file that has been opened for reading, or a folder with its first entries. */
export interface Preview {
  readonly path: string;
  readonly status: DeviceStatus;
  readonly entries?: readonly FolderEntry[] | undefined;
  /** Whether these are all of the entries; or for a file, whether its contents are among the reply's bytes. */
  readonly isWhole: boolean;
}

/**
 * Answers `openAhead(at, path, flags, used)`, where `used` is how many more files of the last such reply the code opened.
 * Its paths are spelled as the code is likely to spell them, and none of those that were guessed ends in a link.
 */
export interface OpenReply {
  /** The descriptor that a file gets if it is kept. */
  readonly fd: number;
  /** What was asked for, and then the files that the code may open next. */
  readonly previews: readonly Preview[];
  readonly folders: readonly (readonly [path: string, status: DeviceStatus])[];
}

/** Answers `writeAhead(fd)`, which writes at the cursor. */
export interface WriteReply {
  readonly written: ReturnType<FileOperations["write"]>;
  /** How many more bytes can follow that need no more of the disk or the quota. */
  readonly room: number;
}

export type FileOperation = keyof FileOperations;

/**
 * A failure is a negative error number. After EAGAIN nothing has changed, and the same request must be sent again.
 * Bytes travel beside the reply, which is then their count.
 */
export type FileReply = number | string | object;
