import { isAbsolute, join, relative, sep } from "node:path";
import type { MountAccess } from "../python/grants.js";
import type { SandboxDeclaration } from "./declaration.js";

/** Where the command keeps its sessions, under the project's root. */
export const STORE_FOLDER = ".adk-gen";

/** Absolute paths. The build checks them as written, and the runtime again with links resolved. */
export interface ProtectedPaths {
  readonly stores: readonly string[];
  /** What the host loads and runs. */
  readonly code: readonly { readonly label: string; readonly path: string }[];
}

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

export interface MountDanger {
  readonly kind: "store" | "code";
  readonly reason: string;
}

export function mountDanger(
  folder: string,
  access: MountAccess | undefined,
  { stores, code }: ProtectedPaths,
): MountDanger | undefined {
  if (stores.some((store) => overlaps(folder, store))) {
    return {
      kind: "store",
      reason: "would expose the session store, which holds every user's sessions; mount a narrower folder",
    };
  }
  if (access !== "read-write") return undefined;
  const label =
    code.find(({ path }) => overlaps(folder, path))?.label ??
    (folder.split(sep).includes("node_modules") ? "node_modules" : undefined);
  return label === undefined
    ? undefined
    : {
        kind: "code",
        reason: `would let Python rewrite ${label}, and so escape its sandbox; mount a folder apart from it`,
      };
}

/** Case is ignored, as the usual file systems of macOS and Windows ignore it. */
function overlaps(left: string, right: string): boolean {
  return contains(left.toLowerCase(), right.toLowerCase()) || contains(right.toLowerCase(), left.toLowerCase());
}

function contains(folder: string, path: string): boolean {
  const steps = relative(folder, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}
