import { isAbsolute, join } from "node:path";
import type { ProtectedPaths } from "../sandbox/mount-danger.js";
import type { SandboxDeclaration } from "./declaration.js";

/** Where the command keeps its sessions, under the project's root. */
export const STORE_FOLDER = ".adk-gen";

export function protectedPaths(
  projectDir: string,
  folders: { spec: string; generated: string },
  resolve: (path: string) => string,
  { cache, sandboxes }: { cache: string | undefined; sandboxes: readonly SandboxDeclaration[] },
): ProtectedPaths {
  const at = (path: string): string => resolve(isAbsolute(path) ? path : join(projectDir, path));
  const wheels = sandboxes.flatMap(({ packages = [] }) => packages.flatMap(({ path }) => path ?? []));
  return {
    stores: [at(STORE_FOLDER)],
    code: [
      { label: "the spec folder", path: at(folders.spec) },
      { label: "the generated folder", path: at(folders.generated) },
      { label: "node_modules", path: at("node_modules") },
      ...(cache === undefined ? [] : [{ label: "the package cache", path: at(cache) }]),
      ...wheels.map((path) => ({ label: `the wheel ${path}`, path: at(path) })),
    ],
  };
}
