import type { DurableLoop } from "./job.js";

export const CONTENDERS = {
  "adk-gen": async () => (await import("./adk-gen.js")).loop,
  "langgraph-sync": async () => (await import("./langgraph.js")).syncLoop,
  "langgraph-default": async () => (await import("./langgraph.js")).defaultLoop,
  commits: async () => (await import("./commits.js")).loop,
} satisfies Record<string, () => Promise<DurableLoop>>;

export type ContenderName = keyof typeof CONTENDERS;
