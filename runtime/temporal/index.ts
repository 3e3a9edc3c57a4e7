export { type AgentActivities, type AgentAnswer, type AgentRequest, agentActivities } from "./ask-agent.js";
export type { ActivityOptions, TemporalOptions } from "./options.js";
export { type TemporalQueue, temporalQueue } from "./queue.js";
export { startWorker, type TemporalWorker, type WorkerOptions } from "./worker.js";
export { compileWorkflow } from "./workflow.js";
