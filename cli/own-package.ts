import { readFileSync } from "node:fs";
import { packageFile } from "../runtime/machine/package-file.js";

export interface Manifest {
  readonly name?: string;
  readonly version: string;
  readonly type?: string;
  readonly bin?: string | Readonly<Record<string, string>>;
  readonly exports?: unknown;
  readonly os?: readonly string[];
  readonly cpu?: readonly string[];
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly optionalDependencies?: Readonly<Record<string, string>>;
  readonly peerDependencies?: Readonly<Record<string, string>>;
  readonly devDependencies?: Readonly<Record<string, string>>;
}

export function readManifest(path: string): Manifest {
  return JSON.parse(new TextDecoder().decode(readFileSync(path)));
}

export function ownPackage(): Manifest {
  return readManifest(packageFile("package.json"));
}
