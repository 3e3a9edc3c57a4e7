// What the parent and a worker agree on about a package set's folder.

import { join } from "node:path";
import type { HostFolder } from "../../../files/host-volume.js";
import { MAX_PACKAGE_BASE_BYTES } from "../../wasm/base-parts.js";

/** Where Python sees the unpacked wheels. */
export const SITE_PACKAGES = "/lib/site-packages";

export const PACKAGE_FILES = {
  site: "site",
  /** The compiled libraries' paths within `site`, in the order that they are linked. */
  libraries: "libraries.json",
  /** What importing the packages changes in the stock base. Only a worker looks inside it. */
  layer: "imports.layer",
} as const;

/** The read-only mount of a set's unpacked wheels. */
export function siteFolder(folder: string): readonly [string, HostFolder] {
  return [SITE_PACKAGES, { root: join(folder, PACKAGE_FILES.site) }];
}

/** The memory that importing a set's packages ahead of time may take. */
export const MAX_PRELOAD_BYTES = 256 * 2 ** 20;
/** The static data of all of a set's libraries. It leaves room for rounding. */
export const MAX_LIBRARY_BYTES = MAX_PACKAGE_BASE_BYTES - MAX_PRELOAD_BYTES - 2 ** 20;
