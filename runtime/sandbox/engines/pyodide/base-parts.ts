import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { realPath } from "../../../machine/host-path.js";
import { packageFile } from "../../../machine/package-file.js";
import type { HostFolder } from "../../files/host-volume.js";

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
  readonly stock: BasePart;
  readonly packages?: PackageBase | undefined;
}

/** The contents of `build.json`. */
export interface SandboxBuild {
  /** A hash of all that the stock base was built from. */
  readonly inputs: string;
  /** The stock base's hash. No two builds have the same. */
  readonly hash: string;
  /** The hash of Pyodide's WebAssembly module. */
  readonly pyodide: string;
}

/** The library belongs to the base, because the heap has cached the offsets within its zip files. */
export const STOCK_FILES: readonly string[] = ["base.json", "base.bin", "lib/python314.zip", "lib/tzdata.zip"];

let build: SandboxBuild | undefined;
let stock: BasePart | undefined;

export function sandboxFolder(): string {
  return realPath(packageFile("dist/sandbox"));
}

export function sandboxBuild(): SandboxBuild {
  build ??= JSON.parse(readFileSync(join(sandboxFolder(), "build.json"), "utf8")) as SandboxBuild;
  return build;
}

/** The base that this build of the package ships, with no packages imported. */
export function stockBase(): BasePart {
  stock ??= { hash: sandboxBuild().hash, folder: sandboxFolder(), files: STOCK_FILES };
  return stock;
}

export function partsOf({ stock, packages }: WorkerBase): BasePart[] {
  return packages ? [stock, packages.imports] : [stock];
}

/** The read-only mount of the standard library that goes with a base. */
export function libraryFolder({ stock }: WorkerBase): readonly [string, HostFolder] {
  return ["/lib", { root: join(stock.folder, "lib") }];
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
