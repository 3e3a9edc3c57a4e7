import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

/** These folders of `test/` hold what is slow by nature. Each is a project of `npm run test:slow`. */
const SLOW = [
  // The manual's samples.
  "docs",
  // What outlasts a pause, a kill, another process or an upgrade.
  "durability",
  // A user's project, driven through the commands. `test/cli/` holds the quick checks of those.
  "end-to-end",
  // Pyodide's memory, files and threads, in depth.
  "interpreter",
  // Sandboxes with wheels, each of which boots an interpreter of its own.
  "python-packages",
  // Large inputs, crowds of calls, and long random runs.
  "stress",
];

/** Each of these folders is a project with a script of its own, since it needs the network or other software. */
const SEPARATE = [
  "browser",
  "compat",
  "cpython",
  "distribution",
  "live",
  "native",
  "package",
  "soak",
  "temporal",
  "wheels",
];

/** `test/engines/` is their contract, and runs once on each. */
const ENGINES = ["pyodide", "quickjs", "native"];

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
    expect: { poll: { timeout: 30_000 } },
    // Many tests wait for a timer, and the spare worker uses the core meanwhile.
    maxWorkers: availableParallelism() + 1,
    setupFiles: ["test/support/setup/patience.ts"],
    projects: [
      {
        extends: true,
        test: {
          name: "source",
          include: ["test/**/*.test.ts"],
          exclude: [...SLOW, ...SEPARATE, "engines"].map((name) => `test/${name}/**`),
          // Most of these files take less time than a new process would.
          isolate: false,
          // With more room for young objects, a worker spends less time collecting them.
          execArgv: ["--max-semi-space-size=64"],
          setupFiles: ["test/support/setup/shared-process.ts"],
        },
      },
      ...ENGINES.map((engine) => ({
        extends: true as const,
        test: { name: `${engine}-engine`, include: ["test/engines/*.test.ts"], env: { ADK_GEN_TEST_ENGINE: engine } },
      })),
      ...[...SLOW, ...SEPARATE].map((name) => ({
        extends: true as const,
        test: { name, include: [`test/${name}/**/*.test.ts`] },
      })),
    ],
  },
});
