import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: {
    alias: {
      "adk-gen/server": fileURLToPath(new URL("runtime/server/index.ts", import.meta.url)),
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
          exclude: ["test/compat/**", "test/package/**", "test/wheels/**", "test/live/**", "test/browser/**"],
        },
      },
      { extends: true, test: { name: "browser", include: ["test/browser/*.test.ts"] } },
      { extends: true, test: { name: "compat", include: ["test/compat/*.test.ts"] } },
      { extends: true, test: { name: "wheels", include: ["test/wheels/*.test.ts"] } },
      { extends: true, test: { name: "package", include: ["test/package/*.test.ts"] } },
      { extends: true, test: { name: "live", include: ["test/live/*.test.ts"] } },
    ],
  },
});
