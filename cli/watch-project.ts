import { relative, resolve, sep } from "node:path";
import { watch } from "chokidar";
import { SPEC_FILE } from "../generator/names.js";
import type { Project } from "../generator/project.js";
import { messageOf } from "../runtime/core/error.js";
import { isHidden } from "./project-files.js";
import { notice } from "./terminal/text.js";

/** An editor's save is often several writes, so a build waits this long after the last. */
const SETTLE_MS = 15;

/** Calls `rebuild` now, and again whenever a spec or a file that the last build read changes. Returns how to stop. */
export async function watchProject(
  project: Project,
  rebuild: (project: Project) => Promise<void>,
): Promise<() => Promise<void>> {
  const specDir = resolve(project.dir, project.folders.spec);
  const read = new Set<string>();
  const watcher = watch(specDir, {
    ignoreInitial: true,
    ignored: (path) =>
      !read.has(path) && path.startsWith(specDir + sep) && relative(specDir, path).split(sep).some(isHidden),
  });
  const recording: Project = {
    ...project,
    read(path) {
      const file = resolve(project.dir, path);
      const isNew = !read.has(file);
      read.add(file);
      if (isNew && !SPEC_FILE.test(file)) watcher.add(file);
      return project.read(path);
    },
  };
  // A build may wait on the index, and the next must not overtake it.
  let building = Promise.resolve();
  const attempt = (): void => {
    building = building.then(() => rebuild(recording)).catch((error) => notice(`error: ${messageOf(error)}`));
  };

  let timer: NodeJS.Timeout | undefined;
  const changed = (path: string): void => {
    if (!SPEC_FILE.test(path) && !read.has(path)) return;
    clearTimeout(timer);
    timer = setTimeout(attempt, SETTLE_MS);
  };
  watcher.on("all", (_, path) => changed(path)).on("error", (error) => notice(`error: ${messageOf(error)}`));
  // Chokidar drops a change that follows another within 50 ms, but still shows it here.
  watcher.on("raw", (_, name, details) => {
    const { watchedPath = "" } = details as { watchedPath?: string };
    for (const path of [watchedPath, resolve(watchedPath, name ?? "")]) changed(path);
  });
  await new Promise<void>((ready) => watcher.once("ready", () => ready()));
  attempt();
  return async () => {
    await building;
    clearTimeout(timer);
    await watcher.close();
  };
}
