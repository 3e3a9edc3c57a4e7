import { isAbsolute, relative, sep } from "node:path";
import { foldedName } from "../../values/host-names.js";

/** Where the command keeps its sessions, under the project's root. */
export const STORE_FOLDER = ".adk-gen";

/** Absolute paths. The build checks them as written, and the runtime again with links resolved. */
export interface ProtectedPaths {
  readonly stores: readonly string[];
  /** What the host loads and runs. */
  readonly code: readonly { readonly label: string; readonly path: string }[];
}

export interface MountDanger {
  readonly kind: "store" | "code";
  readonly reason: string;
}

/** The files that sandboxes' packages are loaded from. `locate` makes a path absolute. */
export function codePaths(
  cache: string | undefined,
  wheels: readonly { readonly path?: string | undefined }[],
  locate: (path: string) => string,
): ProtectedPaths["code"] {
  return [
    ...(cache === undefined ? [] : [{ label: "the package cache", path: locate(cache) }]),
    ...wheels.flatMap(({ path }) => (path === undefined ? [] : { label: `the wheel ${path}`, path: locate(path) })),
  ];
}

/** Why a sandbox may not mount this host folder, if it may not. */
export function mountDanger(
  folder: string,
  access: "read-only" | "read-write" | undefined,
  { stores, code }: ProtectedPaths,
): MountDanger | undefined {
  if (stores.some((store) => overlaps(folder, store))) {
    const reason = "would expose the session store, which holds every user's sessions; mount a narrower folder";
    return { kind: "store", reason };
  }
  if (access !== "read-write") return undefined;
  const inPackages = foldedName(folder).split(sep).includes("node_modules") ? "node_modules" : undefined;
  const label = code.find(({ path }) => overlaps(folder, path))?.label ?? inPackages;
  if (label === undefined) return undefined;
  const reason = `would let the code rewrite ${label}, and so escape its sandbox; mount a folder apart from it`;
  return { kind: "code", reason };
}

/** Spelling is ignored as far as the usual file systems of macOS and Windows ignore it. */
function overlaps(left: string, right: string): boolean {
  return contains(foldedName(left), foldedName(right)) || contains(foldedName(right), foldedName(left));
}

/** Whether `path` is the host folder, or lies inside it. */
export function contains(folder: string, path: string): boolean {
  const steps = relative(folder, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}
