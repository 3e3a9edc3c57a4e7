import { relative, resolve, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { watch } from "chokidar";
import { SPEC_FILE } from "../generator/names.js";
import type { Project } from "../generator/project.js";
import { messageOf } from "../runtime/core/error.js";
import { isHidden } from "./project-files.js";
import { notice } from "./terminal/text.js";

/** An editor's save is often several writes, so a build waits this long after the last. */
const SETTLE_MS = 15;

/**
 * Calls `rebuild` now, and again whenever a spec or a file that the last build read changes, or it asks by `again`.
 * Returns how to stop.
 */
export async function watchProject(
  project: Project,
  rebuild: (project: Project, again: () => void) => Promise<void>,
): Promise<() => Promise<void>> {
  const specDir = resolve(project.dir, project.folders.spec);
  const read = new Set<string>();
  /** What a build found in each file that was not yet watched. It may change before the watch begins. */
  const firstRead = new Map<string, unknown>();
  const isBelow = (file: string): boolean => file.startsWith(specDir + sep);
  const liesHidden = (file: string): boolean => isBelow(file) && relative(specDir, file).split(sep).some(isHidden);
  // Chokidar asks about a path with forward slashes, on Windows too.
  const watcher = watch(specDir, { ignored: (path) => !read.has(resolve(path)) && liesHidden(resolve(path)) });
  const recording: Project = {
    ...project,
    read(path) {
      const file = resolve(project.dir, path);
      const isNew = !read.has(file);
      read.add(file);
      const found = project.read(path);
      const isWatched = SPEC_FILE.test(file) && isBelow(file) && !liesHidden(file);
      if (isNew && !isWatched) {
        firstRead.set(file, found);
        watcher.add(file);
      }
      return found;
    },
  };
  // A build may wait on the index, and the next must not overtake it.
  let building = Promise.resolve();
  const attempt = (): void => {
    building = building.then(() => rebuild(recording, attempt)).catch((error) => notice(`error: ${messageOf(error)}`));
  };

  let timer: NodeJS.Timeout | undefined;
  const changed = (path: string): void => {
    if (!SPEC_FILE.test(path) && !read.has(path)) return;
    clearTimeout(timer);
    timer = setTimeout(attempt, SETTLE_MS);
  };
  watcher.on("error", (error) => notice(`error: ${messageOf(error)}`));
  // Chokidar drops a change that follows another within 50 ms, but still shows it here.
  watcher.on("raw", (_, name, details) => {
    const { watchedPath = "" } = details as { watchedPath?: string };
    for (const path of [watchedPath, resolve(watchedPath, name ?? "")]) changed(path);
  });
  await new Promise<void>((ready) => watcher.once("ready", () => ready()));
  // Chokidar reports a file as added once it is watched.
  watcher.on("all", (event, path) => {
    const isAsRead =
      event === "add" && firstRead.has(path) && isDeepStrictEqual(firstRead.get(path), project.read(path));
    firstRead.delete(path);
    if (!isAsRead) changed(path);
  });
  attempt();
  return async () => {
    await building;
    clearTimeout(timer);
    await watcher.close();
  };
}
