import { posix } from "node:path";
import { parseExtras, parseRequirement, type Requirement } from "./requirement.js";
import { PLATFORM, PYTHON_VERSION } from "./target.js";
import { parseWheelName } from "./wheel-name.js";

/** One entry of a sandbox's `packages`. */
export interface PackageEntry {
  readonly requirement: Requirement;
  /** The path of a local wheel, from the project's root. */
  readonly path?: string;
}

const LOCAL_WHEEL = /^(?!\w+:\/\/|[\w.-]+\s*@)(.*\.whl)(?:\[([^\]]*)\])?$/;

/**
 * Reads a requirement, or the path of a wheel, which `projectPath` restates from the project's root.
 * Gives `undefined` when a marker leaves the entry out, and throws the reason when it cannot be used.
 */
export function parseEntry(text: string, projectPath: (written: string) => string): PackageEntry | undefined {
  const [, wheel, extras] = LOCAL_WHEEL.exec(text) ?? [];
  if (wheel === undefined) {
    const requirement = parseRequirement(text);
    return requirement && { requirement };
  }
  const path = projectPath(wheel);
  const named = parseWheelName(posix.basename(path));
  if (!named) throw new Error("a wheel's file name has the form name-1.0-py3-none-any.whl");
  if (named.rank === undefined)
    throw new Error(`the sandbox loads only pure wheels and ${PLATFORM} wheels, for Python ${PYTHON_VERSION}`);
  return { requirement: { name: named.name, extras: parseExtras(extras), specifier: `==${named.version}` }, path };
}
