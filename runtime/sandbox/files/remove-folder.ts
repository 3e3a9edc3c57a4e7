import { randomUUID } from "node:crypto";
import { lstatSync } from "node:fs";
import { readdir, rename, rm } from "node:fs/promises";
import { join, sep, toNamespacedPath } from "node:path";

/**
 * Deletes a folder of any depth, if it exists. Renames can build a tree whose paths are longer than the system takes,
 * so each subfolder is moved to the top before it is emptied. Links are not followed.
 */
export async function removeFolder(root: string): Promise<void> {
  const folders = lstatSync(root, { throwIfNoEntry: false })?.isDirectory() ? [root] : [];
  for (let folder = folders.pop(); folder; folder = folders.pop()) {
    for (const entry of await readdir(folder, { withFileTypes: true, encoding: "buffer" })) {
      if (!entry.isDirectory()) continue;
      const lifted = join(root, randomUUID());
      await rename(Buffer.concat([Buffer.from(toNamespacedPath(folder) + sep), entry.name]), lifted);
      folders.push(lifted);
    }
    if (folder !== root) await rm(folder, { recursive: true, force: true });
  }
  await rm(root, { recursive: true, force: true });
}
