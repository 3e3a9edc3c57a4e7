/** Emscripten's error numbers, which are WASI's and not Linux's. */
export const ERRNO = {
  EACCES: 2,
  EAGAIN: 6,
  EBADF: 8,
  EBUSY: 10,
  EDQUOT: 19,
  EEXIST: 20,
  EFBIG: 22,
  EILSEQ: 25,
  EINVAL: 28,
  EIO: 29,
  EISDIR: 31,
  ELOOP: 32,
  EMFILE: 33,
  ENAMETOOLONG: 37,
  ENOENT: 44,
  ENOLCK: 46,
  ENOMEM: 48,
  ENOSPC: 51,
  ENOSYS: 52,
  ENOTDIR: 54,
  ENOTEMPTY: 55,
  ENOTTY: 59,
  EPERM: 63,
  ERANGE: 68,
  EROFS: 69,
  ESTALE: 72,
  EXDEV: 75,
} as const;

export type ErrnoName = keyof typeof ERRNO;

/** Has the shape of Node's own file errors, so that both are reported in one way. */
export function errnoError(code: ErrnoName): Error {
  return Object.assign(new Error(code), { code });
}

/** Only the number of an error reaches the code. Its message may hold a host path. */
export function errnoOf(error: unknown): number | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  if (typeof code !== "string") return undefined;
  return Object.hasOwn(ERRNO, code) ? ERRNO[code as ErrnoName] : ERRNO.EIO;
}
