import type { LoadHook } from "node:module";
import { basename, dirname } from "node:path";
import { fileURLToPath } from "node:url";

const COMPILED_FILE = /\.([cm]?ts|[jt]sx|json)$/;

/**
 * A module hook for the files that tsx cannot compile: it takes a `?` in a path for the start of a query. They load as
 * ES modules in a CommonJS project too.
 */
export const load: LoadHook = async (url, context, nextLoad) => {
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!file.includes("?") || !COMPILED_FILE.test(file) || context.importAttributes?.type) return nextLoad(url, context);
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    absWorkingDir: dirname(file),
    entryPoints: [`./${basename(file)}`],
    format: "esm",
    platform: "node",
    target: `node${process.versions.node}`,
    sourcemap: "inline",
    write: false,
    logLevel: "silent",
  });
  return { format: "module", source: outputFiles[0]?.text, shortCircuit: true };
};
