import { FILE_TYPE, type FileStatus, type FolderEntry, OPEN } from "./requests.js";

export interface OpenFile {
  status(): FileStatus;
  /** Tells a host's file from a later one that was given its inode. Code never sees it. */
  identity?(): string;
  /** Changes whenever the file does. Only a file that other sessions could reach has one. */
  stamp?: (() => string) | undefined;
  /** Changes the stamp and nothing that the code can see. It throws unless this process owns the file. */
  restamp?(): void;
  isDeleted?(): boolean;
  /** It may put the bytes in `spare`, if they fit, so as to make no garbage. */
  read(position: number, length: number, spare?: Uint8Array): Uint8Array;
  /** A write that `isInRoom` lies within what `roomAfter` gave, and is never answered with EAGAIN. */
  write(position: number, bytes: Uint8Array, isInRoom?: boolean): number;
  /** How many bytes can follow a write that ended here, and take no more of the disk or the quota. */
  roomAfter?(position: number): number;
  truncate(size: number): void;
  close(): void;
}

/** A tree of files. Its paths are normal, and absolute from its own root. A failure throws an error with a `code`. */
export interface Volume {
  /** Absent from a volume that is read-only. */
  readonly changes: VolumeChanges | undefined;
  /** Runs synchronous work that changes nothing, and for which a folder need be looked up only once. */
  atOnce?<Result>(work: () => Result): Result;
  status(path: string, follow: boolean): FileStatus;
  list(path: string): FolderEntry[];
  readLink(path: string): string;
  /** `known` is given when a descriptor from an earlier call is opened again. */
  open(path: string, flags: number, known?: KnownFile): OpenFile;
}

export interface KnownFile {
  readonly inode: number;
  /** That of a host's file, once a call has ended with it open. */
  identity?: string | undefined;
}

export interface VolumeChanges {
  makeFolder(path: string): void;
  remove(path: string, folder: boolean): void;
  rename(path: string, to: string): void;
  setMode(path: string, mode: number): void;
  setModified(path: string, timeMs: number): void;
}

export function isFolder({ mode }: { readonly mode: number }): boolean {
  return (mode & FILE_TYPE.mask) === FILE_TYPE.folder;
}

export function opensForWriting(flags: number): boolean {
  return (flags & OPEN.accessMask) !== OPEN.readOnly;
}

export function opensToChange(flags: number): boolean {
  return opensForWriting(flags) || (flags & (OPEN.create | OPEN.truncate)) !== 0;
}
