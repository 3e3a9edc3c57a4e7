import type { ToolContext } from "../../core/context.js";
import type { CheckedGrants } from "../checked-grants.js";
import type { HostFolder } from "../files/host-volume.js";
import { ARTIFACTS } from "../mount-paths.js";
import { type PythonResult, withNotice } from "../result.js";
import { CallQuota } from "./call-quota.js";
import { withSavedFiles } from "./saving.js";
import type { SessionArtifacts } from "./session-artifacts.js";

export { SessionArtifacts } from "./session-artifacts.js";

export interface Attempt {
  readonly result: PythonResult;
  /** Whether the code ran to its end, even if that was an exception. */
  readonly finished: boolean;
}

/** Runs one call with the session's artifacts in a folder, and saves what it writes there if it finishes. */
export function callWithArtifacts(
  staged: SessionArtifacts,
  { artifacts, limits }: CheckedGrants,
  ctx: ToolContext,
  attempt: (folder: HostFolder) => Promise<Attempt>,
): Promise<PythonResult> {
  return staged.lend(ctx.artifacts, async (folder) => {
    const copies = { root: folder.root, holdsCopies: true };
    if (artifacts !== "read-write") return (await attempt(copies)).result;
    const quota = new CallQuota(limits.diskBytes);
    const { result, finished } = await attempt({ ...copies, quota });
    if (finished) return withSavedFiles(result, folder, quota, ctx);
    const { done } = await folder.changes().next();
    const unsaved = { ...result, files: [] };
    return done ? unsaved : withNotice(unsaved, `What it wrote to ${ARTIFACTS} was not saved.`);
  });
}
