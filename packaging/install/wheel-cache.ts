import { createHash, randomUUID } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { AdkError, asAdkError, messageOf } from "../../runtime/core/error.js";
import { distributionServer, download, listFiles, shown } from "../index/client.js";
import type { IndexFile } from "../index/page.js";
import type { LockedWheel } from "../locked-wheel.js";
import { cacheFolder } from "./cache-folder.js";

const MAX_WHEEL_BYTES = 256 * 2 ** 20;

/** What to throw for a failure in the cache. The system's messages name host paths, and a model may read this one. */
export function cacheFailure(error: unknown): unknown {
  const { syscall, code } = error as NodeJS.ErrnoException;
  const message = `the package cache cannot be used (${code}); ADK_GEN_CACHE_DIR moves it`;
  return syscall ? new AdkError("io", message, { cause: error }) : error;
}

/** The path of a file with the wheel's hash: the local wheel, or the cached one, which is fetched if need be. */
export async function fetchWheel(wheel: LockedWheel, signal?: AbortSignal): Promise<string> {
  signal?.throwIfAborted();
  const { file, sha256, distribution, path } = wheel;
  if (!/^[0-9a-f]{64}$/.test(sha256))
    throw new AdkError("config", `the sha256 of ${file} must be 64 lower-case hex digits`);
  if (path !== undefined) {
    if (sha256Of(await readWheel(path)) === sha256) return resolve(path);
    throw new AdkError("config", `the wheel ${path} has changed since its hash was locked; run "adk-gen build"`);
  }
  const cached = cachePath(sha256);
  if (await isCached(sha256)) return cached;
  try {
    await (distribution ? fetchDistributed(wheel, distribution, signal) : fetchListed(wheel, signal));
    return cached;
  } catch (error) {
    signal?.throwIfAborted();
    throw new AdkError("io", `${file} is not in the cache ${cacheFolder()}, and ${messageOf(error)}`, { cause: error });
  }
}

async function fetchListed({ name, file, sha256 }: LockedWheel, signal?: AbortSignal): Promise<void> {
  const listed = (await listFiles(name, signal)).find((entry) => entry.file === file);
  if (!listed) throw new Error("the index does not list it");
  await downloadWheel({ ...listed, sha256 }, signal);
}

async function fetchDistributed({ file, sha256 }: LockedWheel, version: string, signal?: AbortSignal): Promise<void> {
  const server = distributionServer(version);
  const bytes = await download(new URL(encodeURIComponent(file), server.url).href, MAX_WHEEL_BYTES, signal, server);
  if (!bytes)
    throw new Error(`${shown(server.url)} lacks it; ${server.variable} must name the files of Pyodide ${version}`);
  await keepInCache(bytes, file, sha256);
}

/** Puts one of the index's wheels in the cache, and returns its bytes. */
export async function downloadWheel({ file, url, sha256 }: IndexFile, signal?: AbortSignal): Promise<Buffer> {
  const bytes = await download(url, MAX_WHEEL_BYTES, signal);
  if (!bytes) throw new AdkError("io", `the index lists ${file} but does not serve it`);
  await keepInCache(bytes, file, sha256);
  return bytes;
}

/** The file is kept whole or not at all, and only if it has the expected hash. */
async function keepInCache(bytes: Buffer, file: string, sha256: string | undefined): Promise<void> {
  const actual = sha256Of(bytes);
  if (sha256 !== undefined && actual !== sha256)
    throw new AdkError("io", `the download of ${file} has the sha256 ${actual}, where ${sha256} is expected`);
  const target = cachePath(actual);
  const draft = `${target}.${randomUUID()}.tmp`;
  try {
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    await writeFile(draft, bytes);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    // Windows replaces no file that is open, as one is that another process has just downloaded too.
    if (await isCached(actual)) return;
    throw asAdkError("io", "the cache cannot be written (ADK_GEN_CACHE_DIR moves it)", error);
  }
}

/** Whether a local wheel still has the bytes that were locked. */
export function hasHash(path: string, sha256: string): boolean {
  return statSync(path).size <= MAX_WHEEL_BYTES && sha256Of(readFileSync(path)) === sha256;
}

export async function readWheel(path: string): Promise<Buffer> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > MAX_WHEEL_BYTES)
      throw new Error(`it is larger than the limit of ${MAX_WHEEL_BYTES / 2 ** 20} MiB`);
    return await readFile(path);
  } catch (error) {
    throw asAdkError("io", `cannot read the wheel ${path}`, error);
  }
}

export function sha256Of(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

async function isCached(sha256: string): Promise<boolean> {
  return (await readWheel(cachePath(sha256)).then(sha256Of, () => undefined)) === sha256;
}

function cachePath(sha256: string): string {
  return join(cacheFolder(), "wheels", `${sha256}.whl`);
}
