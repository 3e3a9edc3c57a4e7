import { proxyActivities } from "@temporalio/workflow";
import type { AgentActivities, AgentAnswer, AgentRequest } from "adk-gen/temporal";

const { askAgent } = proxyActivities<AgentActivities>({
  startToCloseTimeout: "1 hour",
  heartbeatTimeout: "5 seconds",
  retry: { initialInterval: "100 ms" },
});

export async function askAndApprove(request: AgentRequest): Promise<AgentAnswer[]> {
  const first = await askAgent(request);
  if (first.status !== "paused") return [first];
  const approvals = first.pending.map(({ id }) => ({ id, approved: true }));
  return [first, await askAgent({ ...request, message: undefined, runId: first.runId, approvals })];
}
