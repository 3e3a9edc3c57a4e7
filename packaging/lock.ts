import { SPEC_FILE } from "../generator/names.js";
import type { LockedWheel } from "../runtime/sandbox/grants.js";
import { compareText } from "../runtime/values/compare-text.js";
import { isRecord } from "../runtime/values/json.js";
import { parseWheelName } from "./requirements/wheel-name.js";

/** A wheel, and enough of its metadata to keep it through a later resolution without the network. */
export interface Pin extends LockedWheel {
  /** The extras in use. */
  readonly extras?: readonly string[];
  /** Its dependencies in the sandbox, with those extras. */
  readonly requires?: readonly string[];
}

export interface SandboxLock {
  readonly requirements: readonly string[];
  readonly wheels: readonly Pin[];
}

export interface Lock {
  readonly target: string;
  readonly sandboxes: ReadonlyMap<string, SandboxLock>;
}

const FORMAT = 1;

export function lockPathOf(specPath: string): string {
  return specPath.replace(SPEC_FILE, ".packages.lock");
}

export function lockText({ target, sandboxes }: Lock): string {
  const sorted = Object.fromEntries([...sandboxes].sort(([a], [b]) => compareText(a, b)));
  return `${JSON.stringify({ format: FORMAT, target, sandboxes: sorted }, null, 2)}\n`;
}

/** Undefined for anything but a whole lock. */
export function parseLock(text: string): Lock | undefined {
  try {
    const lock: unknown = JSON.parse(text);
    if (!isRecord(lock) || lock.format !== FORMAT || typeof lock.target !== "string" || !isRecord(lock.sandboxes))
      return undefined;
    const entries: [string, unknown][] = Object.entries(lock.sandboxes);
    const isWhole = entries.every((entry): entry is [string, SandboxLock] => isSandboxLock(entry[1]));
    return isWhole ? { target: lock.target, sandboxes: new Map(entries) } : undefined;
  } catch {
    return undefined;
  }
}

function isSandboxLock(value: unknown): boolean {
  return isRecord(value) && isTexts(value.requirements) && Array.isArray(value.wheels) && value.wheels.every(isPin);
}

function isPin(value: unknown): boolean {
  if (!isRecord(value)) return false;
  const { name, version, file, sha256, path = "", extras = [], requires = [] } = value;
  const named = parseWheelName(String(file));
  return (
    [[name, version, file, sha256, path], extras, requires].every(isTexts) &&
    named?.name === name &&
    named?.version === version &&
    /^[0-9a-f]{64}$/.test(String(sha256))
  );
}

function isTexts(value: unknown): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}
