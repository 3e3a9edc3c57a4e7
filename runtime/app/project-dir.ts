import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { foldersUpFrom } from "../host-path.js";

/** The nearest folder, from `start` upwards, that holds a `package.json`. */
export function findProjectDir(start: string): string | undefined {
  return foldersUpFrom(resolve(start)).find(hasManifest);
}

/**
 * The project of a generated module that runs from `file`, where a compiler or a bundler may have put it.
 * `generated` is the folder that it was generated in. A bundle that lies in no project stands for one itself.
 */
export function projectOfModule(file: string, generated: string): string {
  const projects = foldersUpFrom(dirname(file)).filter(hasManifest);
  const isProject = (folder: string): boolean => existsSync(join(folder, generated)) || !isOutputFolder(folder);
  return projects.find(isProject) ?? projects[0] ?? dirname(file);
}

function hasManifest(folder: string): boolean {
  return existsSync(join(folder, "package.json"));
}

/** Next.js, like some other tools, marks its output as CommonJS with a `package.json` that says nothing else. */
function isOutputFolder(folder: string): boolean {
  return readFileSync(join(folder, "package.json"), "utf8").replace(/\s/g, "") === '{"type":"commonjs"}';
}
