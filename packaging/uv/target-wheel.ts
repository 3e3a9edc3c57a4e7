import { validRange } from "@renovatebot/pep440";
import { AdkError } from "../../runtime/core/error.js";
import { compareText } from "../../runtime/values/compare-text.js";
import type { LockedRelease, LockedWheel } from "../locked-wheel.js";
import { loadsOn, type NativeTarget, targetsText } from "../requirements/native-targets.js";
import { allows } from "../requirements/versions.js";
import { hashOf, listWheels } from "./release-wheels.js";

/** The locked wheel of a release that serves one target: a compiled one before a pure one, and for the oldest glibc. */
export async function wheelFor(target: NativeTarget, { name, version, hashes }: LockedRelease): Promise<LockedWheel> {
  const wheels = (await listWheels(name, version))
    .filter(({ file }) => loadsOn(target, file))
    .filter(({ requiresPython = "" }) => !validRange(requiresPython) || allows(requiresPython, `3.${target.minor}.0`))
    .sort((a, b) => glibcOf(a.file) - glibcOf(b.file) || compareText(a.file, b.file));
  for (const wheel of wheels) {
    const sha256 = await hashOf(wheel);
    if (hashes.includes(sha256)) return { name, version, file: wheel.file, sha256 };
  }
  throw new AdkError("config", `the index has no locked wheel of ${name} ${version} for ${targetsText([target])}`);
}

/** The minor version of glibc that a wheel needs. The tags that give none, such as `manylinux2014`, need 2.17 at most. */
function glibcOf(file: string): number {
  return file.endsWith("-any.whl") ? Number.MAX_SAFE_INTEGER : Number(/manylinux_2_(\d+)/.exec(file)?.[1] ?? 17);
}
