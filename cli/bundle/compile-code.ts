import { basename, join, resolve } from "node:path";
import { type BuildFailure, build, type Message, type Plugin } from "esbuild";
import { packageFile } from "../../runtime/machine/package-file.js";
import { CommandError } from "../exit.js";
import { shownPath } from "../project-files.js";
import { CODE_FOLDER, type Contents } from "./contents.js";

/** CommonJS code needs a `require`, which esbuild does not give it in an ES module. */
const BANNER =
  'import { createRequire as adkGenRequire } from "node:module"; const require = adkGenRequire(import.meta.url);';

export interface Code {
  readonly projectDir: string;
  /** Each app's handlers file, by the app's name. */
  readonly handlers: ReadonlyMap<string, string>;
  /** Other programs, by the names that they are compiled to. */
  readonly scripts: ReadonlyMap<string, string>;
  readonly plugins: Plugin[];
}

/** Compiles the server, with the library and the handlers. What is imported lazily stays in a file of its own. */
export async function compileCode({ projectDir, handlers, scripts, plugins }: Code): Promise<Contents> {
  const loaders = [...handlers].map(([app, file]) => `[${JSON.stringify(app)}, () => import(${JSON.stringify(file)})]`);
  const contents = `
    import { cacheCompiledCode } from ${JSON.stringify(packageFile("dist/compile-cache.js"))};
    cacheCompiledCode();
    const { serveBundle } = await import(${JSON.stringify(packageFile("dist/bundle-server.js"))});
    await serveBundle(import.meta.url, new Map([${loaders.join(", ")}]));`;
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir: projectDir },
    entryPoints: Object.fromEntries(scripts),
    absWorkingDir: projectDir,
    outdir: join(projectDir, CODE_FOLDER),
    write: false,
    metafile: true,
    bundle: true,
    splitting: true,
    platform: "node",
    format: "esm",
    target: "node20.19",
    banner: { js: BANNER },
    // Names are kept, and lines short, so that a stack trace can still be read.
    minifyWhitespace: true,
    lineLimit: 160,
    logLevel: "silent",
    plugins,
  }).catch((error: Partial<BuildFailure>) => {
    throw error.errors ? new CommandError(error.errors.map(describe).join("\n")) : error;
  });
  for (const { entryPoint = "", exports } of Object.values(metafile.outputs)) {
    if ([...handlers.values()].includes(resolve(projectDir, entryPoint)) && !exports.includes("default"))
      throw new CommandError(`${shownPath(projectDir, entryPoint)} must default-export the handlers`);
  }
  return new Map(outputFiles.map(({ path, text }) => [`${CODE_FOLDER}/${basename(path)}`, { kind: "text", text }]));
}

function describe({ text, location, detail }: Message): string {
  if (detail instanceof CommandError) return detail.message;
  return location ? `${location.file}:${location.line}:${location.column + 1}: ${text}` : text;
}
