import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Diagnostic } from "../generator/diagnostics/diagnostic.js";
import { SPEC_FILE } from "../generator/names.js";
import type { Project } from "../generator/project.js";
import { MAX_DOCUMENT_BYTES, type ReadFile } from "../generator/source/text-file.js";
import { cacheFolder } from "../packaging/install/cache-folder.js";
import { findProjectDir, packageNameAt } from "../runtime/app/project-dir.js";
import { realPath, resolveLinks, slashedPath } from "../runtime/machine/host-path.js";
import { CommandError } from "./exit.js";

/** The project that a generated folder belongs to. Its root is the one that the generated modules find at run time. */
export function openProject(specDir: string, outDir: string): Project {
  const out = resolveLinks(resolve(outDir));
  const dir = findProjectDir(out) ?? dirname(out);
  return {
    dir,
    folders: { spec: projectPath(dir, specDir), generated: projectPath(dir, out) },
    packageName: packageNameAt(dir),
    cache: cacheFolder(),
    read: readerAt(dir),
  };
}

function projectPath(projectDir: string, path: string): string {
  return slashedPath(projectDir, resolveLinks(resolve(path))) || ".";
}

export function readerAt(dir: string): ReadFile {
  return (path) => {
    try {
      const file = resolve(dir, path);
      const stats = statSync(file);
      if (!stats.isFile()) return "it is not a file";
      return stats.size > MAX_DOCUMENT_BYTES ? new Uint8Array(MAX_DOCUMENT_BYTES + 1) : readFileSync(file);
    } catch (error) {
      return whyUnreadable(error);
    }
  };
}

export function whyUnreadable(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  return code === "ENOENT" ? "there is no such file" : `the system refused (${code})`;
}

/** Every spec under the spec folder, in an order that no locale changes. */
export function findSpecs({ dir, folders }: Project): string[] {
  const root = resolve(dir, folders.spec);
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CommandError(
      `there is no folder ${shownPath(dir, folders.spec)}; create a project with "adk-gen init", or pass --spec`,
    );
  }
  const found: string[] = [];
  const queue = [root];
  for (const folder of queue) {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (isHidden(entry.name)) continue;
      if (entry.isDirectory()) queue.push(join(folder, entry.name));
      else if (SPEC_FILE.test(entry.name)) found.push(slashedPath(dir, join(folder, entry.name)));
    }
  }
  return found.sort();
}

/** Whether a name is left out of the search for specs. Editors' lock files and macOS's `._` files start with a dot. */
export function isHidden(name: string): boolean {
  return name.startsWith(".") || name === "node_modules";
}

/** A project's path as the user would type it from here. */
export function shownPath(projectDir: string, path: string): string {
  return slashedPath(realPath(process.cwd()), resolve(projectDir, path)) || ".";
}

export function shownDiagnostics(projectDir: string, diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return diagnostics.map((one) => ({ ...one, file: shownPath(projectDir, one.file) }));
}
