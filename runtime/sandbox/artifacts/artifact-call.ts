import type { Artifacts } from "../../core/artifacts.js";
import type { ToolContext } from "../../core/context.js";
import type { HostFolder } from "../files/host-volume.js";
import type { CheckedGrants } from "../grants/checked-grants.js";
import { ARTIFACTS } from "../grants/mount-paths.js";
import { withNotice } from "../results/result.js";
import type { CodeRun } from "../sessions/code-run.js";
import { CallQuota } from "./call-quota.js";
import { FolderView } from "./folder-view.js";
import { tooMuchFor, withSavedFiles } from "./saving.js";
import type { SessionArtifacts } from "./session-artifacts.js";
import { restoreChanges, type UnsavedChange, unsavedChangesOf } from "./unsaved-changes.js";

export { SessionArtifacts } from "./session-artifacts.js";

/** Runs one call with the session's artifacts in a folder, and saves what it writes there if it finishes. */
export function callWithArtifacts(
  staged: SessionArtifacts,
  { artifacts, limits }: CheckedGrants,
  ctx: ToolContext,
  unsaved: readonly UnsavedChange[],
  run: (folder: HostFolder, seeArtifacts: (stored: Artifacts) => Artifacts) => Promise<CodeRun>,
): Promise<CodeRun> {
  return staged.lend(ctx.artifacts, async (folder) => {
    const runIn = (mounted: HostFolder): Promise<CodeRun> => {
      const view = new FolderView(folder);
      return run(mounted, (stored) => view.over(stored)).finally(() => view.close());
    };
    const copies = { root: folder.root, holdsCopies: true };
    if (artifacts !== "read-write") return runIn(copies);
    await restoreChanges(folder, unsaved);
    const quota = new CallQuota(limits.diskBytes);
    const ran = await runIn({ ...copies, quota });
    const { result, finished, paused } = ran;
    if (paused && quota.hasRefused) throw new Error(tooMuchFor(quota));
    if (paused) return { ...ran, paused: { ...paused, unsaved: await unsavedChangesOf(folder) } };
    if (finished) return { ...ran, result: await withSavedFiles(result, folder, quota, ctx) };
    const { done } = await folder.changes().next();
    const withNoFiles = { ...result, files: [] };
    return {
      ...ran,
      result: done ? withNoFiles : withNotice(withNoFiles, `What it wrote to ${ARTIFACTS} was not saved.`),
    };
  });
}
