import type { Jobs } from "./job.js";

export const FRAMEWORKS = {
  "adk-gen": () => import("./adk-gen.js"),
  "@mastra/core": () => import("./mastra.js"),
  "@langchain/langgraph": () => import("./langgraph.js"),
} satisfies Record<string, () => Promise<{ jobs: Jobs }>>;

export type Framework = keyof typeof FRAMEWORKS;
