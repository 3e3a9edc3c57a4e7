import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { foldersUpFrom } from "../host-path.js";

export { resolveLinks } from "../host-path.js";

/** The nearest folder, from `start` upwards, that holds a `package.json`. */
export function findProjectDir(start: string): string | undefined {
  return foldersUpFrom(resolve(start)).find((folder) => existsSync(join(folder, "package.json")));
}

/**
 * The project of a generated module that runs from `file`, where a compiler or a bundler may have put it.
 * A bundle that lies in no project stands for one itself.
 */
export function projectOfModule(file: string | undefined): string {
  const start = file === undefined ? process.cwd() : dirname(file);
  const nearest = findProjectDir(start) ?? start;
  return (isOutputFolder(nearest) && findProjectDir(dirname(nearest))) || nearest;
}

/** Next.js, like some other tools, marks its output as CommonJS with a `package.json` that says nothing else. */
function isOutputFolder(folder: string): boolean {
  const manifest = join(folder, "package.json");
  return existsSync(manifest) && readFileSync(manifest, "utf8").replace(/\s/g, "") === '{"type":"commonjs"}';
}
