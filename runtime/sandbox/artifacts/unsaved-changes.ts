import { createReadStream } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { hostPath } from "../../machine/host-path.js";
import { PagedBytes } from "../memory/paged-bytes.js";
import type { StagedFolder } from "./staged-folder.js";

const MAX_CHANGES = 10_000;

/** One change that a paused call has made to its staged folder. */
export interface UnsavedChange<Content = PagedBytes> {
  readonly path: string;
  readonly content: Content | "folder" | "removed";
}

/** All that makes the folder what it is now, once it has been filled. Folders come before what they hold. */
export async function unsavedChangesOf(folder: StagedFolder): Promise<UnsavedChange[]> {
  const unsaved: UnsavedChange[] = [];
  const removals: UnsavedChange[] = [];
  for await (const { path, kind } of folder.differences()) {
    if (kind === "removed") removals.push({ path, content: kind });
    else if (kind === "folder") unsaved.push({ path, content: kind });
    else if (kind === "file") unsaved.push({ path, content: await contentOf(folder, path) });
    if (unsaved.length > MAX_CHANGES)
      throw new Error(`it has written more than ${MAX_CHANGES} files and folders there`);
  }
  return [...removals, ...unsaved];
}

export async function restoreChanges(folder: StagedFolder, unsaved: readonly UnsavedChange[]): Promise<void> {
  for (const { path, content } of unsaved) {
    const target = hostPath(join(folder.root, path));
    if (content === "removed") await folder.remove(path);
    else if (content === "folder") await mkdir(target, { recursive: true });
    else await writeFile(target, content.chunks());
  }
}

async function contentOf({ root }: StagedFolder, path: string): Promise<PagedBytes> {
  const content = new PagedBytes();
  for await (const chunk of createReadStream(hostPath(join(root, path)))) content.write(content.size, chunk);
  return content;
}
