import { createRequire } from "node:module";
import { normalName } from "../packaging/requirements/wheel-name.js";

interface LockEntry {
  readonly name: string;
  readonly file_name: string;
  readonly sha256: string;
  readonly depends: readonly string[];
}

/** The module that holds what the resolver needs of the pinned Pyodide's lock file. The packages' tests are left out. */
export function catalogueSource(): string {
  const require = createRequire(import.meta.url);
  const lines = Object.values<LockEntry>(require("pyodide/pyodide-lock.json").packages)
    .filter(({ name }) => !name.endsWith("-tests"))
    .map(({ file_name, sha256, depends }) => [file_name, sha256, ...depends.map(normalName)].join(" "));
  return `// Written by scripts/refresh-catalogue.ts, from Pyodide's pyodide-lock.json.

export const PYODIDE_VERSION = "${require("pyodide/package.json").version}";

/** Each line has a file's name, its SHA-256, and the packages that it needs. */
export const CATALOGUE: string = \`
${lines.join("\n")}
\`;
`;
}
