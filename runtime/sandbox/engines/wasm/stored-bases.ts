import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";
import { cacheFolder } from "../../../../packaging/install/cache-folder.js";
import { makeWholeFolder } from "../../../../packaging/install/whole-folder.js";
import type { BaseStore } from "../../../core/store.js";
import { realPath } from "../../../machine/host-path.js";
import {
  type BasePart,
  hashOfPacked,
  MAX_PACKAGE_BASE_BYTES,
  packFiles,
  partsOf,
  unpackFiles,
  type WorkerBase,
} from "./base-parts.js";

const CHUNK_BYTES = 2 ** 20;

/** Sessions that need a base at the same time share the work, by store and by hash. */
const underWay = new WeakMap<BaseStore, Map<string, Promise<unknown>>>();

export function keepBase(store: BaseStore, { hash, folder, files }: BasePart): Promise<void> {
  const compress = async (): Promise<Uint8Array> => {
    const packed = await packFiles(folder, files);
    if ((await hashOfPacked(packed)) !== hash) throw new Error("the sandbox's files changed while it was running");
    return promisify(gzip)(packed, { level: constants.Z_BEST_SPEED, chunkSize: CHUNK_BYTES });
  };
  return shared(store, `keep ${hash}`, () => store.keep(hash, compress));
}

/** The base with these hashes: `own`, with the store's parts where it differs. `undefined` if one cannot be had. */
export async function findBase(
  hashes: readonly string[],
  own: WorkerBase,
  store: BaseStore | undefined,
): Promise<WorkerBase | undefined> {
  const find = async (part: BasePart, index: number): Promise<BasePart | undefined> => {
    const hash = hashes[index];
    if (hash === part.hash) return part;
    return store && hash ? shared(store, `fetch ${hash}`, () => fetchPart(store, hash, part.files)) : undefined;
  };
  const [stock, imports] = await Promise.all(partsOf(own).map(find));
  if (!own.packages) return stock && { ...own, stock };
  return stock && imports && { ...own, stock, packages: { folder: own.packages.folder, imports } };
}

async function fetchPart(store: BaseStore, hash: string, files: readonly string[]): Promise<BasePart | undefined> {
  const cache = join(cacheFolder(), "stored-bases");
  await mkdir(cache, { recursive: true, mode: 0o700 });
  const part = { hash, folder: join(realPath(cache), hash), files };
  if (existsSync(part.folder)) return part;

  const stored = await store.load(hash);
  const contents = stored && (await checkedContents(stored, part).catch(() => undefined));
  if (!contents) return undefined;
  await makeWholeFolder(part.folder, async (draft) => {
    for (const [file, content] of contents) {
      await mkdir(dirname(join(draft, file)), { recursive: true });
      await writeFile(join(draft, file), content, { flush: true });
    }
  });
  return part;
}

/** The files' names come from the running build, so a stored base cannot choose a path. */
async function checkedContents(stored: Uint8Array, { hash, files }: BasePart): Promise<[string, Buffer][] | undefined> {
  const packed = await promisify(gunzip)(stored, { maxOutputLength: MAX_PACKAGE_BASE_BYTES, chunkSize: CHUNK_BYTES });
  return (await hashOfPacked(packed)) === hash ? [...unpackFiles(packed, files)] : undefined;
}

function shared<Result>(store: BaseStore, name: string, start: () => Promise<Result>): Promise<Result> {
  const jobs = underWay.get(store) ?? new Map<string, Promise<unknown>>();
  underWay.set(store, jobs);
  if (!jobs.has(name))
    jobs.set(
      name,
      start().finally(() => jobs.delete(name)),
    );
  return jobs.get(name) as Promise<Result>;
}
