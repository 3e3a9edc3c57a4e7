import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { type OwnBuild, STAMP_FILE } from "../runtime/machine/own-build.js";
import { hashBuildInputs, INPUTS_FILE } from "./build-inputs.js";
import { buildPlayground } from "./build-playground.js";
import { buildNativeGuest, buildPyodide } from "./build-pyodide.js";
import { buildQuickJs } from "./build-quickjs.js";
import { buildSchemaValidators } from "./build-schema.js";
import { STAMPED_FILES } from "./build-worker.js";
import { libraryInOneChunk } from "./one-chunk.js";
import { plainBuiltins } from "./plain-builtins.js";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/** Ties the code to the sandbox's files. */
function stampBuild(nativeGuest: readonly string[]): OwnBuild {
  const { version } = manifest;
  const workers = STAMPED_FILES.flatMap((file) => [`dist/sandbox/${file}`, `dist/sandbox/quickjs/${file}`]);
  const stamp = [...workers, ...nativeGuest]
    .reduce((hash, file) => hash.update(readFileSync(file)), createHash("sha256").update(version))
    .digest("hex");
  writeFileSync(STAMP_FILE, stamp);
  return { version, stamp };
}

/** One bundle loads several times faster than a file for each module. Lazy imports stay lazy, as chunks. */
async function bundle(own: OwnBuild): Promise<void> {
  rmSync("dist/chunks", { recursive: true, force: true });
  const common = { outdir: "dist", bundle: true, platform: "node", format: "esm", target: "node20.19" } as const;
  // A bundle's server runs this before it loads the library, so it shares no chunk with that.
  await build({ ...common, entryPoints: ["cli/compile-cache.ts"] });
  await build({
    ...common,
    entryPoints: {
      index: "runtime/index.ts",
      server: "runtime/server/index.ts",
      temporal: "runtime/temporal/index.ts",
      cli: "cli/main.ts",
      "bundle-server": "cli/bundle/server.ts",
      "reload-hook": "cli/dev/reload-hook.ts",
    },
    plugins: [
      libraryInOneChunk("runtime/index.ts", ["runtime/server/index.ts", "runtime/temporal/index.ts"]),
      plainBuiltins(),
    ],
    chunkNames: "chunks/[name]-[hash]",
    define: { ADK_GEN_BUILD: JSON.stringify(own) },
    splitting: true,
    packages: "external",
  });
  describeChunks();
}

/**
 * The webpack build of Next.js warns of an absent import unless the nearest `package.json` calls that exact specifier
 * optional. A path within a peer cannot stand in the package's own file, where package managers would read it.
 */
function describeChunks(): void {
  const { type, sideEffects, peerDependenciesMeta: peers } = manifest;
  const peerDependenciesMeta = { ...peers, "@anthropic-ai/sdk/lib/transform-json-schema": { optional: true } };
  writeFileSync("dist/chunks/package.json", JSON.stringify({ type, sideEffects, peerDependenciesMeta }));
}

function declareTypes(): void {
  rmSync("dist/types", { recursive: true, force: true });
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], {
    stdio: "inherit",
  });
}

const inputs = hashBuildInputs();
rmSync(INPUTS_FILE, { force: true });
await buildPyodide();
await buildQuickJs();
buildSchemaValidators();
await bundle(stampBuild(buildNativeGuest()));
await buildPlayground();
declareTypes();
writeFileSync(INPUTS_FILE, inputs);
