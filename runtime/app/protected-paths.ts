import { isAbsolute, join } from "node:path";
import { codePaths, type ProtectedPaths, STORE_FOLDER } from "../sandbox/grants/mount-danger.js";
import type { SandboxDeclaration } from "./declaration.js";

export { STORE_FOLDER };

export function protectedPaths(
  projectDir: string,
  folders: { spec: string; generated: string },
  resolve: (path: string) => string,
  { cache, sandboxes }: { cache: string | undefined; sandboxes: readonly SandboxDeclaration[] },
): ProtectedPaths {
  const at = (path: string): string => resolve(isAbsolute(path) ? path : join(projectDir, path));
  const wheels = sandboxes.flatMap(({ packages = [] }) => packages);
  return {
    stores: [at(STORE_FOLDER)],
    code: [
      { label: "the spec folder", path: at(folders.spec) },
      { label: "the generated folder", path: at(folders.generated) },
      { label: "node_modules", path: at("node_modules") },
      ...codePaths(cache, wheels, at),
    ],
  };
}
