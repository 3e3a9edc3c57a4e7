import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

/** Each of these folders of `test/` is a project of its own, since it needs the network, other software or minutes. */
const SEPARATE = [
  "browser",
  "compat",
  "cpython",
  "distribution",
  "docs",
  "durability",
  "end-to-end",
  "live",
  "native",
  "package",
  "python-packages",
  "soak",
  "stress",
  "temporal",
  "wheels",
];

export default defineConfig({
  resolve: {
    alias: {
      "adk-gen/server": fileURLToPath(new URL("runtime/server/index.ts", import.meta.url)),
      "adk-gen/temporal": fileURLToPath(new URL("runtime/temporal/index.ts", import.meta.url)),
      "adk-gen": fileURLToPath(new URL("runtime/index.ts", import.meta.url)),
    },
  },
  test: {
    testTimeout: 60_000,
    hookTimeout: 300_000,
    projects: [
      {
        extends: true,
        test: {
          name: "source",
          include: ["test/**/*.test.ts"],
          exclude: SEPARATE.map((name) => `test/${name}/**`),
        },
      },
      ...["native", "quickjs"].map((engine) => ({
        extends: true as const,
        test: { name: `${engine}-engine`, include: ["test/engines/*.test.ts"], env: { ADK_GEN_TEST_ENGINE: engine } },
      })),
      ...SEPARATE.map((name) => ({ extends: true as const, test: { name, include: [`test/${name}/**/*.test.ts`] } })),
    ],
  },
});
