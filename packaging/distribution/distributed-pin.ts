import type { Pin } from "../lock.js";
import { PLATFORM } from "../requirements/target.js";
import { parseDistributedName } from "../requirements/wheel-name.js";
import { CATALOGUE, PYODIDE_VERSION } from "./catalogue.js";

interface Listed extends Pin {
  readonly depends: readonly string[];
}

const LISTED = new Map(
  CATALOGUE.trim()
    .split("\n")
    .map((line): [string, Listed] => {
      const [file = "", sha256 = "", ...depends] = line.split(" ");
      const { name = "", version = "" } = parseDistributedName(file) ?? {};
      return [name, { name, version, file, sha256, distribution: PYODIDE_VERSION, depends }];
    }),
);

/** A package of Pyodide's distribution. It requires the very versions of compiled packages that it was built with. */
export function distributedPin(name: string): Pin | undefined {
  const listed = LISTED.get(name);
  if (!listed) return undefined;
  const { depends, ...pin } = listed;
  const requires = depends.map((other) => {
    const dependency = LISTED.get(other);
    return dependency && isCompiled(dependency) ? `${other}==${dependency.version}` : other;
  });
  return { ...pin, requires };
}

export function isCompiled({ file }: Pin): boolean {
  return file.endsWith(".zip") || file.endsWith(`${PLATFORM}.whl`);
}

/** The names of all that the distribution's package of this name needs, if that package is compiled. */
export function compiledAgainst(name: string): string[] {
  const listed = LISTED.get(name);
  const needed = new Set(listed && isCompiled(listed) ? listed.depends : []);
  for (const other of needed) for (const next of LISTED.get(other)?.depends ?? []) needed.add(next);
  return [...needed];
}
