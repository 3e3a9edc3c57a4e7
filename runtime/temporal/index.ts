export type { ActivityOptions } from "./activity-host.js";
export { type AgentActivities, type AgentAnswer, type AgentRequest, agentActivities } from "./ask-agent.js";
export { type TemporalQueue, temporalQueue } from "./queue.js";
export type { TemporalOptions } from "./settings.js";
export { startWorker, type TemporalWorker, type WorkerOptions } from "./worker.js";
export { compileWorkflow } from "./workflow.js";
