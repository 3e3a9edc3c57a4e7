/** One wheel, pinned by its hash. */
export interface LockedWheel {
  /** The project's normalised name, such as `python-dateutil`. */
  readonly name: string;
  readonly version: string;
  /** The wheel's file name. */
  readonly file: string;
  /** In lower-case hex. */
  readonly sha256: string;
  /** Where a local wheel lies on the host. Without it, the wheel comes from the cache or the index. */
  readonly path?: string | undefined;
}
