import type { Loop } from "./task.js";

export const FRAMEWORKS = {
  "adk-gen": () => import("./adk-gen.js"),
  ai: () => import("./ai.js"),
  "@openai/agents": () => import("./openai-agents.js"),
  "@google/adk": () => import("./google-adk.js"),
} satisfies Record<string, () => Promise<{ loop: Loop }>>;

export type Framework = keyof typeof FRAMEWORKS;

export const NAMES = Object.keys(FRAMEWORKS) as Framework[];
