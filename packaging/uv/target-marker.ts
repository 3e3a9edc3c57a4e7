import { MACHINES, MINORS, type NativeTarget } from "../requirements/native-targets.js";

/**
 * A short marker that holds on these targets and on no other, or `undefined` when they are all of them.
 * A Python that is newer than every target's counts as the newest.
 */
export function markerFor(targets: readonly NativeTarget[]): string | undefined {
  const ranges = MACHINES.map((machine) =>
    rangesOf(targets.flatMap((target) => (target.machine === machine ? [target.minor] : []))),
  );
  const isShared = (range: string): boolean => ranges.every((others) => others.includes(range));
  const own = MACHINES.flatMap((machine, index) =>
    (ranges[index] ?? [])
      .filter((range) => !isShared(range))
      .map((range) => allOf([range, `platform_machine == '${machine}'`])),
  );
  return [...(ranges[0] ?? []).filter(isShared), ...own].join(" or ") || undefined;
}

/** A condition for each unbroken run of versions. It is empty for a run of them all. */
function rangesOf(minors: readonly number[]): string[] {
  const firsts = MINORS.filter((minor) => minors.includes(minor) && !minors.includes(minor - 1));
  return firsts.map((first) => {
    const end = MINORS.find((minor) => minor > first && !minors.includes(minor));
    if (end === first + 1) return `python_version == '3.${first}'`;
    return allOf([
      first === MINORS[0] ? "" : `python_version >= '3.${first}'`,
      end === undefined ? "" : `python_version < '3.${end}'`,
    ]);
  });
}

function allOf(conditions: readonly string[]): string {
  return conditions.filter((condition) => condition !== "").join(" and ");
}
