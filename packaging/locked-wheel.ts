import { isRecord } from "../runtime/values/json.js";

/** One wheel, pinned by its hash. */
export interface LockedWheel {
  /** The project's normalised name, such as `python-dateutil`. */
  readonly name: string;
  readonly version: string;
  /** The wheel's file name. */
  readonly file: string;
  /** In lower-case hex. */
  readonly sha256: string;
  /** The version of Pyodide whose distribution holds the file, which is a zip file for a shared library. */
  readonly distribution?: string | undefined;
  /** Where a local wheel lies on the host. Without it, the wheel comes from the cache, or is downloaded. */
  readonly path?: string | undefined;
}

/** One version of a project, for an engine whose wheels depend on the machine. Any wheel with one of the hashes will do. */
export interface LockedRelease {
  readonly name: string;
  readonly version: string;
  /** The machines that need it, as a PEP 508 marker. Default: all. */
  readonly marker?: string | undefined;
  /** SHA-256, in lower-case hex. */
  readonly hashes: readonly string[];
  /** Where a local wheel lies on the host. */
  readonly path?: string | undefined;
  /** A folder of wheels on the host, such as a bundle's, to try before the index. */
  readonly folder?: string | undefined;
}

export type LockedPackage = LockedWheel | LockedRelease;

export function isWheel(locked: LockedPackage): locked is LockedWheel {
  return "sha256" in locked;
}

export function isRelease(locked: LockedPackage): locked is LockedRelease {
  return "hashes" in locked;
}

export function hashesOf(locked: LockedPackage): readonly string[] {
  return isWheel(locked) ? [locked.sha256] : locked.hashes;
}

/** Whether a value is a release whose every part is plain text to uv, and can be no option or address. */
export function isWellFormedRelease(value: unknown): value is LockedRelease {
  if (!isRecord(value)) return false;
  const { name, version, marker = "", hashes, path = "", folder = "" } = value;
  const matches = (text: unknown, form: RegExp): boolean => typeof text === "string" && form.test(text);
  return (
    matches(name, /^[a-z\d][\w.-]*$/i) &&
    matches(version, /^\d[\w.!+]*$/) &&
    matches(marker, /^(?!.*--)[\w .*"'()<>=!~-]*$/) &&
    typeof path === "string" &&
    typeof folder === "string" &&
    Array.isArray(hashes) &&
    hashes.length > 0 &&
    hashes.every((hash) => matches(hash, /^[0-9a-f]{64}$/))
  );
}
