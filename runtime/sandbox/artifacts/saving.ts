import type { ToolContext } from "../../core/context.js";
import { linkPart } from "../../values/artifact-link.js";
import { compareText } from "../../values/compare-text.js";
import { isShownToModels } from "../../values/media.js";
import { describeSize } from "../../values/units.js";
import { BLOCK_BYTES } from "../files/folder-size.js";
import { ARTIFACTS } from "../grants/mount-paths.js";
import { type SandboxResult, type SavedFile, withNotice } from "../results/result.js";
import type { CallQuota } from "./call-quota.js";
import type { Entry } from "./folder-scan.js";
import type { StagedFolder } from "./staged-folder.js";

const MAX_FILES = 1000;
/** An artifact is stored as one text of base64, and V8 makes none of more than 512 MiB. */
const MAX_FILE_BYTES = 256 * 2 ** 20;
const MAX_SHOWN_IMAGES = 8;
const STORE_FAILED = "The store failed, so only the files that this result lists were saved.";

/** Saves the files that a call has written, and lists them in its result. Past a limit, the call fails and saves none. */
export async function withSavedFiles(
  result: SandboxResult,
  folder: StagedFolder,
  quota: CallQuota,
  ctx: ToolContext,
): Promise<SandboxResult> {
  const changes: Entry[] = [];
  for await (const entry of folder.changes()) if (changes.push(entry) > MAX_FILES) break;
  const written = changes.filter(({ kind }) => kind === "file").sort((a, b) => compareText(a.path, b.path));
  const excess = changes.length > MAX_FILES ? `a call may save ${MAX_FILES} files` : excessOf(written, quota);
  if (excess) return failed(result, [], `Nothing was saved in ${ARTIFACTS}: ${excess}.`);

  const files: SavedFile[] = [];
  try {
    for await (const file of folder.save(written, ctx.artifacts)) files.push(file);
  } catch (error) {
    process.emitWarning(error as Error);
    if (files.length < written.length) return failed(result, files, STORE_FAILED);
  }
  try {
    await folder.emptyDeletedJournals(ctx.artifacts);
  } catch (error) {
    process.emitWarning(error as Error);
    return failed(result, files, STORE_FAILED);
  }
  // Only a runner has a model to show them to.
  if (ctx.heldSession) showImages(files, ctx);
  const odd = changes.find(({ kind }) => kind === "other");
  if (!odd) return { ...result, files };
  const notice = `Links, pipes and deeply nested folders are not saved, so ${JSON.stringify(odd.path)} was removed.`;
  return withNotice({ ...result, files }, notice);
}

export function tooMuchFor(quota: CallQuota): string {
  return `the files of one call must stay under ${describeSize(quota.bytes)}`;
}

function excessOf(files: readonly Entry[], quota: CallQuota): string | undefined {
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  // An engine that does not ask the quota cuts a file off one block short of the limit.
  if (quota.hasRefused || (total > 0 && total + BLOCK_BYTES >= quota.bytes)) return tooMuchFor(quota);
  const large = files.find(({ bytes }) => bytes > MAX_FILE_BYTES);
  return large && `${JSON.stringify(large.path)} is larger than ${describeSize(MAX_FILE_BYTES)}`;
}

function failed(result: SandboxResult, files: SavedFile[], notice: string): SandboxResult {
  return withNotice({ ...result, status: "failed", files }, notice);
}

function showImages(files: readonly SavedFile[], ctx: ToolContext): void {
  const images = files.filter((file) => file.mimeType.startsWith("image/") && isShownToModels(file));
  for (const image of images.slice(0, MAX_SHOWN_IMAGES)) {
    ctx.attach(linkPart(image, `[The call saved the image ${JSON.stringify(image.name)}.]`));
  }
}
