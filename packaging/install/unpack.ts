import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { messageOf } from "../../runtime/core/error.js";
import { adapted } from "../distribution/adapted.js";
import type { LockedWheel } from "../locked-wheel.js";
import { fetchWheel, readWheel, sha256Of } from "./wheel-cache.js";

const MAX_UNPACKED_BYTES = 2 ** 30;
const MAX_FILES = 100_000;
/** Files are inflated about this much at a time, so that the host's event loop keeps turning. */
const BATCH_BYTES = 2 * 2 ** 20;
/** Where the distribution's shared libraries go. No import reaches this folder, and the linker finds them by name. */
const SHARED_LIBRARIES = ".libs";

/** Installs wheels in a new folder, as plain files, and gives their paths within it. None of their code runs. */
export async function unpackWheels(
  wheels: readonly LockedWheel[],
  folder: string,
  signal: AbortSignal,
): Promise<string[]> {
  await mkdir(folder, { recursive: true });
  const installed = new Set<string>();
  for (const wheel of wheels) {
    const archive = await readWheel(await fetchWheel(wheel, signal));
    try {
      if (sha256Of(archive) !== wheel.sha256) throw new Error("it changed while it was read");
      for (const batch of batchesOf(archive)) {
        signal.throwIfAborted();
        for (const [name, bytes] of Object.entries(unzipSync(archive, { filter: ({ name }) => batch.has(name) }))) {
          const path = installedPath(isSharedLibrary(wheel) ? `${SHARED_LIBRARIES}/${name}` : name);
          if (path === undefined) continue;
          await mkdir(dirname(join(folder, path)), { recursive: true });
          await writeFile(join(folder, path), adapted(path, bytes));
          installed.add(path);
        }
      }
    } catch (error) {
      // The system's messages name host paths, and the model reads this one.
      const cause = (error as NodeJS.ErrnoException).syscall ? (error as NodeJS.ErrnoException).code : messageOf(error);
      throw new Error(`${wheel.file} cannot be unpacked: ${cause}`, { cause: error });
    }
  }
  return [...installed].sort();
}

/** The paths in site-packages of a wheel's files. */
export function installedFiles(archive: Uint8Array): string[] {
  return batchesOf(archive).flatMap((batch) => [...batch].flatMap((name) => installedPath(name) ?? []));
}

function isSharedLibrary({ file }: LockedWheel): boolean {
  return file.endsWith(".zip");
}

/** Checks the whole archive against the limits, before any of it is inflated. */
function batchesOf(archive: Uint8Array): Set<string>[] {
  const batches: Set<string>[] = [];
  let [count, total, room] = [0, 0, 0];
  unzipSync(archive, {
    filter({ name, size, originalSize }) {
      const bytes = Math.max(size, originalSize);
      total += bytes;
      if (++count > MAX_FILES || total > MAX_UNPACKED_BYTES) {
        throw new Error(`it holds more than the limit of ${MAX_FILES} files or ${MAX_UNPACKED_BYTES / 2 ** 30} GiB`);
      }
      if (room <= 0) {
        batches.push(new Set());
        room = BATCH_BYTES;
      }
      room -= bytes;
      if (!name.endsWith("/")) batches.at(-1)?.add(name);
      return false;
    },
  });
  return batches;
}

/** A file's path in site-packages, or `undefined` for a script, a header or another file that belongs elsewhere. */
function installedPath(name: string): string | undefined {
  const parts = name.split("/");
  if (/[\\:\0]/.test(name) || parts.some((part) => ["", ".", ".."].includes(part))) {
    throw new Error(`it holds the unsafe path ${JSON.stringify(name)}`);
  }
  const [top = "", scheme = "", ...rest] = parts;
  if (!top.endsWith(".data") || rest.length === 0) return name;
  return ["purelib", "platlib"].includes(scheme) ? rest.join("/") : undefined;
}
