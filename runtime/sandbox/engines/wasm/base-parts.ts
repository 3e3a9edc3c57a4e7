import { readFile } from "node:fs/promises";
import { join } from "node:path";

/** Files that an image's memory depends on, byte for byte. */
export interface BasePart {
  /** The hash of the files as `packFiles` joins them. */
  readonly hash: string;
  /** The real path of the folder that holds the files. */
  readonly folder: string;
  readonly files: readonly string[];
}

/** A package set that workers can start from. */
export interface PackageBase {
  /** The real path of the unpacked set. */
  readonly folder: string;
  /** What importing the packages changes in the stock base. */
  readonly imports: BasePart;
}

/** What a worker starts its sessions from. */
export interface WorkerBase {
  /** The real path of the folder that holds the engine's worker and module. */
  readonly program: string;
  readonly stock: BasePart;
  readonly packages?: PackageBase | undefined;
}

/** How much larger than the stock base a package set's base can be. */
export const MAX_PACKAGE_BASE_BYTES = 385 * 2 ** 20;

export function partsOf({ stock, packages }: WorkerBase): BasePart[] {
  return packages ? [stock, packages.imports] : [stock];
}

/** Joins the files' contents into one buffer, in which each is preceded by its length as four bytes. */
export async function packFiles(folder: string, files: readonly string[]): Promise<Buffer> {
  const contents = await Promise.all(files.map((file) => readFile(join(folder, file))));
  return Buffer.concat(
    contents.flatMap((content) => {
      const length = Buffer.alloc(4);
      length.writeUInt32LE(content.length);
      return [length, content];
    }),
  );
}

export function* unpackFiles(packed: Buffer, files: readonly string[]): Generator<[file: string, content: Buffer]> {
  let end = 0;
  for (const file of files) {
    const start = end + 4;
    end = start + packed.readUInt32LE(end);
    yield [file, packed.subarray(start, end)];
  }
}

/** The SHA-256 in hex. Web Crypto computes it on another thread, so a large base does not stall the event loop. */
export async function hashOfPacked(packed: Uint8Array): Promise<string> {
  return Buffer.from(await crypto.subtle.digest("SHA-256", packed)).toString("hex");
}
