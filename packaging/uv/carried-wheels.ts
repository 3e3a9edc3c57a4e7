// Where a bundle keeps the wheels of native sandboxes, from its carried folder. uv needs their own file names.

import { basename } from "node:path";

/** The folder of the wheels that came from an index. */
export const RELEASE_COPIES = "wheels/releases";

/** Two local wheels may have one file name, so each has a folder of its own. */
export function localWheelCopy(path: string, [sha256]: readonly string[]): string {
  return `wheels/${sha256}/${basename(path)}`;
}
