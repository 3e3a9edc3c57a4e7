import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";

const DRAFT = "draft-";
const ABANDONED_MS = 24 * 3_600_000;

/**
 * The folder appears whole or not at all. When two processes make it at once, both use the one that came first.
 * `fill` may keep scratch files beside its draft, which are removed afterwards.
 */
export async function makeWholeFolder(folder: string, fill: (draft: string) => Promise<void>): Promise<void> {
  await removeAbandonedDrafts(dirname(folder));
  const scratch = await mkdtemp(join(dirname(folder), DRAFT));
  try {
    const draft = join(scratch, "whole");
    await mkdir(draft, { mode: 0o700 });
    await fill(draft);
    await rename(draft, folder).catch((error: unknown) => {
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** A process that is killed while it fills a draft leaves that behind. */
async function removeAbandonedDrafts(parent: string): Promise<void> {
  for (const name of (await readdir(parent)).filter((name) => name.startsWith(DRAFT))) {
    const found = await stat(join(parent, name)).catch(() => undefined);
    if (found && Date.now() - found.mtimeMs > ABANDONED_MS)
      await rm(join(parent, name), { recursive: true, force: true });
  }
}
