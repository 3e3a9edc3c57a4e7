// What a sandbox's mounts must keep clear of on this machine, when no spec says where the project is.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { cacheFolder } from "../../../packaging/install/cache-folder.js";
import { foldersUpFrom, resolveLinks } from "../../machine/host-path.js";
import { packageFile } from "../../machine/package-file.js";
import { realCacheFolder } from "../../machine/real-cache-folder.js";
import type { LockedPackage } from "./grants.js";
import { codePaths, type ProtectedPaths, STORE_FOLDER } from "./mount-danger.js";

/** Where a path leads, from the working directory. */
export function realPathOf(path: string): string {
  return resolveLinks(resolve(path));
}

/** The project may be a mounted folder, the working directory, or a folder above that. */
export function protectedHostPaths(mounted: readonly string[], packages: readonly LockedPackage[]): ProtectedPaths {
  if (mounted.length === 0) return { stores: [], code: [] };
  const projects = [...mounted, ...foldersUpFrom(process.cwd())];
  const found = (name: string): string[] =>
    projects
      .map((project) => join(project, name))
      .filter((path) => existsSync(path))
      .map(realPathOf);
  return {
    stores: found(STORE_FOLDER),
    code: [
      ...found("node_modules").map((path) => ({ label: "node_modules", path })),
      ...codePaths(realCacheFolder(cacheFolder()), packages, realPathOf),
      { label: "adk-gen's own files", path: packageFile("dist") },
    ],
  };
}
