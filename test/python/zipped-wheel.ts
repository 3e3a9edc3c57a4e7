import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import type { LockedWheel } from "../../runtime/python/grants.js";
import { sha256Of } from "../../runtime/python/packages/wheel-cache.js";
import { folderWith } from "./harness.js";

export function wheelWith(name: string, files: Record<string, string | Uint8Array>): LockedWheel {
  const file = `${name}-1.0-py3-none-any.whl`;
  const path = join(folderWith(), file);
  const bytes = zipSync(Object.fromEntries(Object.entries(files).map(([key, content]) => [key, Buffer.from(content)])));
  writeFileSync(path, bytes);
  return { name, version: "1.0", file, sha256: sha256Of(bytes), path };
}
