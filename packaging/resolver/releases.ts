import { basename, resolve } from "node:path";
import { rcompare, validRange } from "@renovatebot/pep440";
import { compareText } from "../../runtime/values/compare-text.js";
import { download, listFiles } from "../index/client.js";
import type { IndexFile } from "../index/page.js";
import { downloadWheel, fetchWheel, readWheel, sha256Of } from "../install/wheel-cache.js";
import type { Pin } from "../lock.js";
import type { LockedWheel } from "../locked-wheel.js";
import { PLATFORM, PYTHON_VERSION } from "../requirements/target.js";
import { allows } from "../requirements/versions.js";
import { parseWheelName } from "../requirements/wheel-name.js";
import { MAX_METADATA_BYTES, type Metadata, metadataIn, parseMetadata } from "./wheel-metadata.js";

/** One version of a package, with the one wheel that the sandbox would load. */
export interface Release {
  readonly version: string;
  readonly yanked?: boolean;
  /** Whether it comes from Pyodide's distribution. */
  readonly distributed?: boolean;
  /** Gives its wheel, and metadata that covers at least these extras. */
  inspect(extras: readonly string[]): Promise<{ wheel: LockedWheel; metadata: Metadata }>;
}

export interface Listing {
  /** Newest first. */
  readonly releases: readonly Release[];
  /** The reason to give when there are no releases. */
  readonly lack: string;
}

/** A range that cannot be read excludes nothing, as in pip. */
export function fitsPython(range = ""): boolean {
  return !validRange(range) || allows(range, PYTHON_VERSION);
}

export async function localRelease(projectDir: string, path: string): Promise<Release> {
  const file = basename(path);
  const { name = "", version = "" } = parseWheelName(file) ?? {};
  const bytes = await readWheel(resolve(projectDir, path));
  const wheel = { name, version, file, sha256: sha256Of(bytes), path };
  const metadata = metadataIn(bytes, file);
  return { version, inspect: async () => ({ wheel, metadata }) };
}

/** A release whose metadata comes from a lock or the distribution. Its wheel is read only when a new extra is wanted. */
export function pinnedRelease({ extras = [], requires = [], ...wheel }: Pin, signal?: AbortSignal): Release {
  const distributed = wheel.distribution !== undefined;
  const whole = once(async (): Promise<Metadata> => {
    const metadata = metadataIn(await readWheel(await fetchWheel(wheel, signal)), wheel.file);
    if (!distributed) return metadata;
    // The distribution's own list of dependencies replaces the wheel's, but it has no extras.
    return { ...metadata, requires: [...requires, ...metadata.requires.filter((text) => /;.*\bextra\b/.test(text))] };
  });
  return {
    version: wheel.version,
    distributed,
    inspect: async (wanted) => ({
      wheel,
      metadata: wanted.every((extra) => extras.includes(extra)) ? { extras, requires } : await whole(),
    }),
  };
}

export async function listReleases(name: string, signal?: AbortSignal): Promise<Listing> {
  const files = await listFiles(name, signal);
  const loadable = files.flatMap((file) => {
    const named = parseWheelName(file.file);
    return named?.name === name && named.rank !== undefined ? [{ ...file, ...named, rank: named.rank }] : [];
  });
  const wheels = loadable
    .filter(({ requiresPython }) => fitsPython(requiresPython))
    .sort(
      (a, b) =>
        rcompare(a.version, b.version) ||
        Number(a.yanked) - Number(b.yanked) ||
        a.rank - b.rank ||
        b.build - a.build ||
        compareText(a.file, b.file),
    );
  const releases = wheels
    .filter(({ version }, index) => version !== wheels[index - 1]?.version)
    .map((file) => ({
      version: file.version,
      yanked: file.yanked,
      inspect: once(() => inspectListed(file, signal)),
    }));
  if (files.length === 0) return { releases, lack: `the index has no package named ${name}` };
  if (loadable.length > 0) return { releases, lack: `no wheel of ${name} supports Python ${PYTHON_VERSION}` };
  return { releases, lack: `${name} has neither a pure wheel nor a ${PLATFORM} wheel` };
}

async function inspectListed(
  listed: IndexFile & { name: string; version: string },
  signal: AbortSignal | undefined,
): ReturnType<Release["inspect"]> {
  const { name, version, file, url, sha256, metadata } = listed;
  const text = metadata && sha256 && (await download(url.replace(/\?|$/, ".metadata$&"), MAX_METADATA_BYTES, signal));
  if (text) {
    if (metadata.sha256 !== undefined && sha256Of(text) !== metadata.sha256)
      throw new Error(`the metadata of ${file} does not have the hash that the index gives`);
    return { wheel: { name, version, file, sha256 }, metadata: parseMetadata(text) };
  }
  const bytes = await downloadWheel(listed, signal);
  return { wheel: { name, version, file, sha256: sha256Of(bytes) }, metadata: metadataIn(bytes, file) };
}

function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= work());
}
