import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cacheFolder } from "../../../../../packaging/install/cache-folder.js";
import { cacheFailure, sha256Of } from "../../../../../packaging/install/wheel-cache.js";
import { makeWholeFolder } from "../../../../../packaging/install/whole-folder.js";
import { realPath } from "../../../../machine/host-path.js";
import type { LockedWheel } from "../../../grants/grants.js";
import { hashOfPacked, type PackageBase, packFiles } from "../../wasm/base-parts.js";
import { pyodideBuild } from "../build.js";
import { writeBytecode } from "./bytecode.js";
import { PACKAGE_FILES } from "./layout.js";
import { preload } from "./preload.js";

const LIBRARY = /\.so(\.\d+)*$/;

/** A sandbox's packages. Their base comes from the cache, and is built there when it is first needed. */
export class PackageSet {
  readonly #wheels: readonly LockedWheel[];
  readonly #closing = new AbortController();
  #base: Promise<PackageBase> | undefined;

  constructor(wheels: readonly LockedWheel[]) {
    this.#wheels = wheels.toSorted((left, right) => (left.sha256 < right.sha256 ? -1 : 1));
  }

  /** Callers share one attempt. After a failure, the next caller starts another. */
  base(): Promise<PackageBase> {
    this.#base ??= findOrBuild(this.#wheels, this.#closing.signal).catch((error: unknown) => {
      this.#base = undefined;
      throw cacheFailure(error);
    });
    return this.#base;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([this.#base]);
  }
}

async function findOrBuild(wheels: readonly LockedWheel[], signal: AbortSignal): Promise<PackageBase> {
  const key = sha256Of(Buffer.from([pyodideBuild().hash, ...wheels.map(({ sha256 }) => sha256)].join()));
  const bases = join(cacheFolder(), "bases");
  await mkdir(bases, { recursive: true, mode: 0o700 });
  const folder = join(realPath(bases), key);
  if (!existsSync(folder)) await makeWholeFolder(folder, (draft) => build(wheels, draft, signal));
  const files = [PACKAGE_FILES.layer];
  return { folder, imports: { hash: await hashOfPacked(await packFiles(folder, files)), folder, files } };
}

async function build(wheels: readonly LockedWheel[], draft: string, signal: AbortSignal): Promise<void> {
  const { unpackWheels } = await import("../../../../../packaging/install/unpack.js");
  const files = await unpackWheels(wheels, join(draft, PACKAGE_FILES.site), signal);
  await writeBytecode(draft, signal);
  await writeFile(join(draft, PACKAGE_FILES.libraries), JSON.stringify(files.filter((file) => LIBRARY.test(file))));
  await writeFile(join(draft, PACKAGE_FILES.layer), await preload(draft, files, signal), { flush: true });
}
