import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";

// The benchmark is compiled first, so that no contender's time includes a TypeScript loader.

execFileSync("npm", ["install", "--no-save", "--ignore-scripts", "--prefer-offline", "--loglevel=error"], {
  cwd: "bench",
  stdio: ["ignore", "ignore", "inherit"],
});
rmSync("bench/dist", { recursive: true, force: true });
await build({
  entryPoints: [
    "bench/main.ts",
    ...readdirSync("bench/programs")
      .filter((name) => name.endsWith(".ts"))
      .map((name) => `bench/programs/${name}`),
  ],
  outdir: "bench/dist",
  entryNames: "[name]",
  bundle: true,
  splitting: true,
  packages: "external",
  external: ["adk-gen", "adk-gen/*"],
  platform: "node",
  format: "esm",
  target: "node20.19",
});
process.exitCode =
  spawnSync(process.execPath, ["--expose-gc", "bench/dist/main.js", ...process.argv.slice(2)], { stdio: "inherit" })
    .status ?? 1;
