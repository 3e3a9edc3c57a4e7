import type { Artifacts } from "../../core/artifacts.js";
import type { ToolContext } from "../../core/context.js";
import type { Attempt } from "../attempt.js";
import type { CheckedGrants } from "../checked-grants.js";
import type { HostFolder } from "../files/host-volume.js";
import { ARTIFACTS } from "../mount-paths.js";
import { withNotice } from "../result.js";
import { CallQuota } from "./call-quota.js";
import { type Draft, draftsOf, restoreDrafts } from "./draft.js";
import { FolderView } from "./folder-view.js";
import { tooMuchFor, withSavedFiles } from "./saving.js";
import type { SessionArtifacts } from "./session-artifacts.js";

export { SessionArtifacts } from "./session-artifacts.js";

/** Runs one call with the session's artifacts in a folder, and saves what it writes there if it finishes. */
export function callWithArtifacts(
  staged: SessionArtifacts,
  { artifacts, limits }: CheckedGrants,
  ctx: ToolContext,
  drafts: readonly Draft[],
  run: (folder: HostFolder, seeArtifacts: (stored: Artifacts) => Artifacts) => Promise<Attempt>,
): Promise<Attempt> {
  return staged.lend(ctx.artifacts, async (folder) => {
    const attempt = (mounted: HostFolder): Promise<Attempt> => {
      const view = new FolderView(folder);
      return run(mounted, (stored) => view.over(stored)).finally(() => view.close());
    };
    const copies = { root: folder.root, holdsCopies: true };
    if (artifacts !== "read-write") return attempt(copies);
    await restoreDrafts(folder, drafts);
    const quota = new CallQuota(limits.diskBytes);
    const attempted = await attempt({ ...copies, quota });
    const { result, finished, paused } = attempted;
    if (paused && quota.hasRefused) throw new Error(tooMuchFor(quota));
    if (paused) return { ...attempted, paused: { ...paused, drafts: await draftsOf(folder) } };
    if (finished) return { result: await withSavedFiles(result, folder, quota, ctx), finished };
    const { done } = await folder.changes().next();
    const unsaved = { ...result, files: [] };
    return { result: done ? unsaved : withNotice(unsaved, `What it wrote to ${ARTIFACTS} was not saved.`), finished };
  });
}
