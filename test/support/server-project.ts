import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Server, startServer } from "./server-process.js";

/** The text of each file, by its path in the project. */
export type Files = Readonly<Record<string, string>>;

/** Writes a project that depends on the repository's build. */
export function writeProject(repository: string, dir: string, files: Files): void {
  mkdirSync(join(dir, "node_modules"), { recursive: true });
  symlinkSync(repository, join(dir, "node_modules/adk-gen"));
  for (const [name, text] of Object.entries({ "package.json": '{ "type": "module" }', ...files })) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
}

export function buildProject(repository: string, dir: string, files: Files): void {
  writeProject(repository, dir, files);
  execFileSync(process.execPath, [join(repository, "dist/cli.js"), "build"], { cwd: dir, stdio: "pipe" });
}

/** Runs `adk-gen serve` on SQLite, with the project's `script.yaml` for a model. */
export function serveProject(repository: string, dir: string, files: Files): Promise<Server> {
  buildProject(repository, dir, files);
  const args = [join(repository, "dist/cli.js"), "serve", "--store", "sessions.db", "--script", "script.yaml"];
  return startServer(process.execPath, args, dir);
}
