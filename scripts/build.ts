import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { build } from "esbuild";
import { buildPlayground } from "./build-playground.js";
import { buildSandbox } from "./build-sandbox.js";
import { buildSchemaValidators } from "./build-schema.js";

/** One bundle loads several times faster than a file for each module. Lazy imports stay lazy, as chunks. */
async function bundle(): Promise<void> {
  rmSync("dist/chunks", { recursive: true, force: true });
  await build({
    entryPoints: {
      index: "runtime/index.ts",
      server: "runtime/server/index.ts",
      cli: "cli/main.ts",
      "reload-hook": "cli/dev/reload-hook.ts",
    },
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20.19",
  });
}

function declareTypes(): void {
  rmSync("dist/types", { recursive: true, force: true });
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], {
    stdio: "inherit",
  });
}

await buildSandbox();
buildSchemaValidators();
await bundle();
await buildPlayground();
declareTypes();
