import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { requireFrom, runningFile } from "../machine/package-file.js";
import { importWorkerSdk } from "./sdk.js";

export const WORKFLOW_TYPE = "adkGenRun";

/**
 * Takes one run to its end or its next pause. A run that was handed over is scheduled anew, since a retry would wait for
 * a timer. Workflows under way are replayed by the next release, so a change to these steps needs Temporal's `patched`.
 * It is text so that it survives a bundler.
 */
const WORKFLOW_SOURCE = `
import { CancellationScope, isCancellation, proxyActivities } from "@temporalio/workflow";

const { continueRun, cancelRun } = proxyActivities({
  startToCloseTimeout: "3650 days",
  heartbeatTimeout: "5 seconds",
  retry: { initialInterval: "200 ms", maximumInterval: "5 seconds" },
  cancellationType: "TRY_CANCEL",
});

export async function ${WORKFLOW_TYPE}(run) {
  try {
    for (;;) {
      const status = await continueRun(run);
      if (status !== "running") return status;
    }
  } catch (error) {
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => cancelRun(run));
    throw error;
  }
}
`;

/** The workflow's code for `startWorker`. It fits only the version of `@temporalio/worker` that is installed. */
export async function compileWorkflow(): Promise<string> {
  const { bundleWorkflowCode, DefaultLogger } = (await importWorkerSdk()).worker;
  const fromWorker = requireFrom(requireFrom(runningFile).resolve("@temporalio/worker"));
  const folder = await mkdtemp(join(tmpdir(), "adk-gen-workflow-"));
  try {
    // The source must import the worker's own copy of the package.
    const link = join(folder, "node_modules/@temporalio/workflow");
    await mkdir(dirname(link), { recursive: true });
    await symlink(dirname(dirname(fromWorker.resolve("@temporalio/workflow"))), link, "junction");
    const workflowsPath = join(folder, "workflow.js");
    await writeFile(workflowsPath, WORKFLOW_SOURCE);
    return (await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") })).code;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
