import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { foldersUpFrom, hostPath, resolveLinks } from "../../runtime/machine/host-path.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";
import { CommandError } from "../exit.js";
import { shownPath } from "../project-files.js";
import type { Contents, Entry } from "./contents.js";

/** Lists what was written in a bundle's folder, which is all that a later bundle may replace. */
export const LIST_FILE = "adk-gen-bundle.json";

/** Throws unless the folder is absent, empty or an earlier bundle, and gives the paths that were written in it. */
export function writtenBefore(target: string): string[] {
  const found = fs.statSync(target, { throwIfNoEntry: false });
  if (!found || (found.isDirectory() && fs.readdirSync(target).length === 0)) return [];
  try {
    const { written } = JSON.parse(fs.readFileSync(join(target, LIST_FILE), "utf8"));
    return written.filter((path: string) => contains(target, join(target, path)));
  } catch {
    throw new CommandError(`${shownPath(target, ".")} exists, and adk-gen did not make it; move it, or choose another`);
  }
}

/** Replaces an earlier bundle in a real path, and gives what else the folder holds, which is left as it is. */
export function writeFolder(target: string, contents: Contents): string[] {
  const before = withParents(writtenBefore(target));
  const after = withParents([...contents.keys()]);
  const others = othersIn(target, ".", before, after);
  const taken = others.find((path) => after.has(path));
  if (taken !== undefined) {
    throw new CommandError(`${shownPath(target, taken)} is in the bundle's way, and adk-gen did not write it; move it`);
  }
  // Both lists stand while the work is under way, so that the next bundle can replace an interrupted one.
  writeList(target, [...before, ...after]);
  for (const path of [...before].sort().reverse()) remove(join(target, path));
  // Links come last, since on Windows Node looks at a link's target to tell which kind to make.
  const inOrder = [...contents].sort(([, a], [, b]) => Number(a.kind === "link") - Number(b.kind === "link"));
  for (const [path, entry] of inOrder) write(join(target, path), entry);
  writeList(target, [...contents.keys()]);
  return others;
}

function withParents(paths: readonly string[]): Set<string> {
  return new Set(paths.flatMap(foldersUpFrom).filter((path) => path !== "."));
}

function othersIn(target: string, folder: string, before: Set<string>, after: Set<string>): string[] {
  if (!fs.existsSync(join(target, folder))) return [];
  return fs.readdirSync(join(target, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = folder === "." ? entry.name : `${folder}/${entry.name}`;
    if (entry.isDirectory() && (before.has(path) || after.has(path))) return othersIn(target, path, before, after);
    return before.has(path) || path === LIST_FILE ? [] : [path];
  });
}

function writeList(target: string, written: readonly string[]): void {
  write(join(target, LIST_FILE), { kind: "text", text: `${JSON.stringify({ written }, null, 1)}\n` });
}

/** It follows no link, and leaves a folder that still holds something. */
function remove(path: string): void {
  if (resolveLinks(dirname(path)) !== dirname(path)) return;
  const found = fs.lstatSync(hostPath(path), { throwIfNoEntry: false });
  if (!found?.isDirectory()) fs.rmSync(hostPath(path), { force: true });
  else if (fs.readdirSync(hostPath(path)).length === 0) fs.rmdirSync(hostPath(path));
}

function write(path: string, entry: Entry): void {
  fs.mkdirSync(hostPath(entry.kind === "folder" ? path : dirname(path)), { recursive: true });
  if (entry.kind === "text") fs.writeFileSync(path, entry.text);
  else if (entry.kind === "copy") fs.copyFileSync(hostPath(entry.from), hostPath(path));
  else if (entry.kind === "link") fs.symlinkSync(hostPath(entry.to), hostPath(path));
}
