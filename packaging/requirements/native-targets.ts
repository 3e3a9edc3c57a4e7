// The machines for which a native sandbox's packages are locked. Nothing here depends on the machine that builds.

import { markerHolds } from "./markers.js";

/** Linux with glibc, on one processor and with one version of CPython. */
export interface NativeTarget {
  /** The 12 of Python 3.12. */
  readonly minor: number;
  readonly machine: string;
}

export const MINORS: readonly number[] = [10, 11, 12, 13, 14, 15];
export const MACHINES: readonly string[] = ["x86_64", "aarch64"];
/** Each locked release has a wheel for glibc 2.34, which RHEL 9 has. Debian 12 and Ubuntu 22.04 have later ones. */
export const GLIBC_MINOR = 34;

export const NATIVE_TARGETS: readonly NativeTarget[] = MACHINES.flatMap((machine) =>
  MINORS.map((minor) => ({ minor, machine })),
);

/** Whether a marker holds on a target, with the first release of its Python. No marker holds everywhere. */
export function holdsOn({ minor, machine }: NativeTarget, marker: string | undefined): boolean {
  const values = {
    implementation_name: "cpython",
    implementation_version: `3.${minor}.0`,
    os_name: "posix",
    platform_machine: machine,
    platform_python_implementation: "CPython",
    platform_release: "",
    platform_system: "Linux",
    platform_version: "",
    python_full_version: `3.${minor}.0`,
    python_version: `3.${minor}`,
    sys_platform: "linux",
  };
  return marker === undefined || markerHolds(marker, "", new Map(Object.entries(values)));
}

/** Whether the tags in a wheel's file name let a target load it, given a glibc that is new enough. */
export function loadsOn({ minor, machine }: NativeTarget, file: string): boolean {
  const tags = file
    .replace(/\.whl$/, "")
    .split("-")
    .slice(-3);
  const [pythons = [], abis = [], platforms = []] = tags.map((set) => set.split("."));
  const own = `cp3${minor}`;
  const isUpTo = (prefix: string, tag: string): boolean =>
    tag.startsWith(prefix) && Number(tag.slice(prefix.length)) <= minor;
  const fitsPython = pythons.some(
    (python) =>
      (python === own && (abis.includes(own) || abis.includes("none"))) ||
      (isUpTo("cp3", python) && abis.includes("abi3")) ||
      (isUpTo("py3", python) && abis.includes("none")),
  );
  const linux = new RegExp(`^(many)?linux[\\d_]*_${machine}$`);
  return fitsPython && platforms.some((platform) => platform === "any" || linux.test(platform));
}

/** Such as `Python 3.10, 3.11 on x86_64 and aarch64`. */
export function targetsText(targets: readonly NativeTarget[]): string {
  const machines = new Map<string, string[]>();
  for (const machine of new Set(targets.map((target) => target.machine))) {
    const versions = targets.flatMap((target) => (target.machine === machine ? [`3.${target.minor}`] : [])).join(", ");
    machines.set(versions, [...(machines.get(versions) ?? []), machine]);
  }
  return [...machines].map(([versions, names]) => `Python ${versions} on ${names.join(" and ")}`).join(", and ");
}
