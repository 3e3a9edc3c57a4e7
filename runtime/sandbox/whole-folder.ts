import { existsSync } from "node:fs";
import { mkdtemp, rename, rm } from "node:fs/promises";

/** The folder appears whole or not at all. When two processes make it at once, both use the one that came first. */
export async function makeWholeFolder(folder: string, fill: (draft: string) => Promise<void>): Promise<void> {
  const draft = await mkdtemp(`${folder}.draft-`);
  try {
    await fill(draft);
    await rename(draft, folder).catch((error: unknown) => {
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
