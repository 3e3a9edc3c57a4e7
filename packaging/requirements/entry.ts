import { posix } from "node:path";
import { markerText } from "./markers.js";
import { holdsOn, loadsOn, MINORS, NATIVE_TARGETS } from "./native-targets.js";
import { parseExtras, parseRequirement, type Requirement, splitMarker } from "./requirement.js";
import { PLATFORM, PYTHON_VERSION } from "./target.js";
import { parseWheelName } from "./wheel-name.js";

/** One entry of a sandbox's `packages`. */
export interface PackageEntry {
  readonly requirement: Requirement;
  /** The path of a local wheel, from the project's root. */
  readonly path?: string;
  /** The machines that it applies to. Only a native sandbox's entries keep one, since Pyodide is the same everywhere. */
  readonly marker?: string;
}

const LOCAL_WHEEL = /^(?!\w+:\/\/|[\w.-]+\s*@)(.*\.whl)(?:\[([^\]]*)\])?$/;

/**
 * Reads a requirement, or the path of a wheel, which `projectPath` restates from the project's root.
 * Gives `undefined` when a marker leaves the entry out, and throws the reason when it cannot be used.
 */
export function parseEntry(text: string, projectPath: (written: string) => string): PackageEntry | undefined {
  const local = parseLocalWheel(text, projectPath);
  if (!local) {
    const requirement = parseRequirement(text);
    return requirement && { requirement };
  }
  if (parseWheelName(posix.basename(local.path))?.rank === undefined)
    throw new Error(`the sandbox loads only pure wheels and ${PLATFORM} wheels, for Python ${PYTHON_VERSION}`);
  return local;
}

/** Does the same for a native sandbox, where a marker leaves an entry out only if it is false on every target. */
export function parseNativeEntry(text: string, projectPath: (written: string) => string): PackageEntry | undefined {
  const local = parseLocalWheel(text, projectPath);
  if (local) {
    if (NATIVE_TARGETS.some((target) => loadsOn(target, local.path))) return local;
    const pythons = `CPython 3.${MINORS[0]} to 3.${MINORS.at(-1)}`;
    throw new Error(
      `the sandbox loads only pure wheels, and those for ${pythons} on Linux with glibc, on x64 or arm64`,
    );
  }
  const [head, marker] = splitMarker(text);
  if (marker !== undefined && !NATIVE_TARGETS.some((target) => holdsOn(target, marker))) return undefined;
  const requirement = parseRequirement(head);
  // `===` takes any text, and uv would give some of it a meaning.
  if (requirement && !/^[\w.*+!<>=~,-]*$/.test(requirement.specifier))
    throw new Error(`${requirement.specifier} names no version that a wheel can have`);
  return requirement && (marker === undefined ? { requirement } : { requirement, marker: markerText(marker) });
}

function parseLocalWheel(
  text: string,
  projectPath: (written: string) => string,
): (PackageEntry & { readonly path: string }) | undefined {
  const [, wheel, extras] = LOCAL_WHEEL.exec(text) ?? [];
  if (wheel === undefined) return undefined;
  const path = projectPath(wheel);
  const named = parseWheelName(posix.basename(path));
  if (!named) throw new Error("a wheel's file name has the form name-1.0-py3-none-any.whl");
  return { requirement: { name: named.name, extras: parseExtras(extras), specifier: `==${named.version}` }, path };
}
