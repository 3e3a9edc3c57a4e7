import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { isGenerated } from "../generator/header.js";
import type { Project } from "../generator/project.js";

/** One way in which the generated folder differs from what the specs give. */
export interface Change {
  readonly kind: "missing" | "changed" | "orphaned" | "foreign";
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

const OUTPUT_FILE = /\.(ts|pyi|grants\.md)$/;

/** Compares the generated folder with `files`. Line ends and a BOM are ignored, since a checkout may change them. */
export function findChanges(files: ReadonlyMap<string, string>, { dir, folders }: Project): Change[] {
  const folder = resolve(dir, folders.generated);
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const present = new Map(
    entries
      .filter((entry) => !entry.isDirectory() && OUTPUT_FILE.test(entry.name))
      .map(({ name }) => [
        posix.join(folders.generated, name),
        new TextDecoder().decode(readFileSync(join(folder, name))).replaceAll("\r\n", "\n"),
      ]),
  );
  // Orphans go first: where case is ignored, a renamed spec's old file is also its new one.
  const changes: Change[] = [];
  for (const [path, before] of present)
    if (!files.has(path) && isGenerated(before)) changes.push({ kind: "orphaned", path, before, after: "" });
  for (const [path, after] of files) {
    const before = present.get(path);
    if (before === undefined) changes.push({ kind: "missing", path, before: "", after });
    else if (before !== after)
      changes.push({ kind: isGenerated(before) || before.trim() === "" ? "changed" : "foreign", path, before, after });
  }
  return changes;
}

/** Every new text is on disk before any file is replaced, so a full disk changes nothing. */
export function applyChanges(changes: readonly Change[], projectDir: string): void {
  const writes = changes
    .filter(({ kind }) => kind !== "orphaned")
    .map(({ path, after }) => {
      const target = resolve(projectDir, path);
      return { target, after, temporary: join(dirname(target), `.${basename(target)}.${process.pid}.tmp`) };
    });
  for (const folder of new Set(writes.map(({ target }) => dirname(target)))) mkdirSync(folder, { recursive: true });
  try {
    for (const { temporary, after } of writes) writeFileSync(temporary, after);
    for (const { kind, path } of changes) if (kind === "orphaned") rmSync(resolve(projectDir, path));
    for (const { temporary, target } of writes) renameSync(temporary, target);
  } catch (error) {
    for (const { temporary } of writes) rmSync(temporary, { force: true });
    throw error;
  }
}

/** Creates a file and returns true. If the file exists already, it is left alone and the result is false. */
export function createFile(path: string, text: () => string): boolean {
  if (existsSync(path)) return false;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(path, text(), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
