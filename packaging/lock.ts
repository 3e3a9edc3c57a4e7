import { compareText } from "../runtime/values/compare-text.js";
import { isRecord } from "../runtime/values/json.js";
import { isWellFormedRelease, type LockedPackage, type LockedRelease, type LockedWheel } from "./locked-wheel.js";
import type { PackageEntry } from "./requirements/entry.js";
import { requirementText } from "./requirements/requirement.js";
import { allows } from "./requirements/versions.js";
import { parseDistributedName, parseWheelName } from "./requirements/wheel-name.js";

/** A wheel, and enough of its metadata to keep it through a later resolution without the network. */
export interface Pin extends LockedWheel {
  /** The extras in use. */
  readonly extras?: readonly string[];
  /** Its dependencies in the sandbox, with those extras. */
  readonly requires?: readonly string[];
}

/** The lock of a Pyodide sandbox. */
export interface SandboxLock {
  readonly requirements: readonly string[];
  readonly wheels: readonly Pin[];
}

export interface NativeLock {
  readonly engine: "native";
  readonly requirements: readonly string[];
  readonly releases: readonly LockedRelease[];
}

export interface Lock {
  /** The Pyodide that the wheels are for. A lock of native sandboxes alone has none. */
  readonly target: string | undefined;
  readonly sandboxes: ReadonlyMap<string, SandboxLock | NativeLock>;
}

const FORMAT = 1;

export function isNativeLock(locked: SandboxLock | NativeLock | undefined): locked is NativeLock {
  return locked !== undefined && "releases" in locked;
}

export function packagesIn(locked: SandboxLock | NativeLock): readonly LockedPackage[] {
  return isNativeLock(locked) ? locked.releases : locked.wheels;
}

/** The entries as the lock records them, which depends on neither their order nor their spelling. */
export function lockedRequirements(entries: readonly PackageEntry[]): string[] {
  const texts = entries.map(({ requirement, path, marker }) => {
    const text = requirementText(path === undefined ? requirement : { ...requirement, name: path, specifier: "" });
    return marker === undefined ? text : `${text}; ${marker}`;
  });
  return [...new Set(texts)].sort();
}

/** The first entry that a lock does not answer. When it holds more than the entries ask for, that is the first of all. */
export function unmetEntry<Entry extends PackageEntry>(
  entries: readonly Entry[],
  locked: SandboxLock | NativeLock | undefined,
): Entry | undefined {
  if (!locked) return entries[0];
  const isMet = (entry: PackageEntry): boolean =>
    lockedRequirements([entry]).every((text) => locked.requirements.includes(text)) &&
    packagesIn(locked).some(
      ({ name, version, path }) =>
        name === entry.requirement.name &&
        allows(entry.requirement.specifier, version) &&
        (entry.path === undefined || entry.path === path),
    );
  const hasLeftovers =
    locked.requirements.length > lockedRequirements(entries).length ||
    packagesIn(locked).some(({ path }) => path !== undefined && !entries.some((entry) => entry.path === path));
  return entries.find((entry) => !isMet(entry)) ?? (hasLeftovers ? entries[0] : undefined);
}

export function lockText({ target, sandboxes }: Lock): string {
  const sorted = Object.fromEntries([...sandboxes].sort(([a], [b]) => compareText(a, b)));
  return `${JSON.stringify({ format: FORMAT, target, sandboxes: sorted }, null, 2)}\n`;
}

/** Gives `undefined` for any text that is not a complete lock. */
export function parseLock(text: string): Lock | undefined {
  try {
    const lock: unknown = JSON.parse(text);
    if (!isRecord(lock) || lock.format !== FORMAT || !isRecord(lock.sandboxes)) return undefined;
    const target = typeof lock.target === "string" ? lock.target : undefined;
    const entries: [string, unknown][] = Object.entries(lock.sandboxes);
    const isWhole = entries.every(
      (entry): entry is [string, SandboxLock | NativeLock] =>
        isWholeNativeLock(entry[1]) || (target !== undefined && isSandboxLock(entry[1])),
    );
    return isWhole ? { target, sandboxes: new Map(entries) } : undefined;
  } catch {
    return undefined;
  }
}

function isSandboxLock(value: unknown): boolean {
  if (!isRecord(value) || "releases" in value) return false;
  return isTexts(value.requirements) && Array.isArray(value.wheels) && value.wheels.every(isPin);
}

function isWholeNativeLock(value: unknown): boolean {
  if (!isRecord(value) || value.engine !== "native") return false;
  return isTexts(value.requirements) && Array.isArray(value.releases) && value.releases.every(isWellFormedRelease);
}

function isPin(value: unknown): boolean {
  if (!isRecord(value)) return false;
  const { name, version, file, sha256, distribution = "", path = "", extras = [], requires = [] } = value;
  const named = distribution ? parseDistributedName(String(file)) : parseWheelName(String(file));
  return (
    [[name, version, file, sha256, distribution, path], extras, requires].every(isTexts) &&
    named?.name === name &&
    named?.version === version &&
    /^[0-9a-f]{64}$/.test(String(sha256))
  );
}

function isTexts(value: unknown): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}
