import type { AnalystHandlers, Target } from "../generated/analyst.js";

const targets = new Map<string, Target>([
  ["north", { revenue: 40_000, set_on: "2026-01-05" }],
  ["south", { revenue: 45_000, set_on: "2026-01-05" }],
]);

export default {
  sales_target: ({ region }) => targets.get(region) ?? null,
} satisfies AnalystHandlers;
