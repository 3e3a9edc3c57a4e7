import { resolve } from "node:path";
import type { Plugin } from "esbuild";
import { slashedPath } from "../runtime/machine/host-path.js";

const NAMESPACE = "with-library";

/**
 * Keeps the library in few chunks. esbuild makes one for each set of entry points that share a file, which would cut
 * it into forty, and Node's time to load goes by their number. So each lazy module, and each of `entryPoints`, is given
 * an import of the whole library.
 */
export function libraryInOneChunk(library: string, entryPoints: readonly string[]): Plugin {
  const joined = new Set(entryPoints.map((file) => resolve(file)));
  return {
    name: "library-in-one-chunk",
    setup(build) {
      build.onResolve({ filter: /^\./, namespace: "file" }, ({ kind, path, resolveDir }) => {
        const file = resolve(resolveDir, path).replace(/\.js$/, ".ts");
        const joins = kind === "dynamic-import" || (kind === "entry-point" && joined.has(file));
        return joins ? { namespace: NAMESPACE, path: slashedPath(".", file) } : undefined;
      });
      build.onResolve({ filter: /^library$/, namespace: NAMESPACE }, () => ({
        path: resolve(library),
        sideEffects: true,
      }));
      build.onLoad({ filter: /./, namespace: NAMESPACE }, ({ path }) => ({
        contents: `import * as library from "library"; export * from ${JSON.stringify(`./${path}`)};`,
        resolveDir: process.cwd(),
      }));
    },
  };
}
