import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** Holds the hash of the inputs of the last build, and is absent unless that build finished. */
export const INPUTS_FILE = "dist/.inputs";

const FOLDERS = ["cli", "generator", "packaging", "playground", "runtime", "scripts", "vendor"];
const FILES = ["package.json", "package-lock.json", "spec/schema.json", "tsconfig.json", "tsconfig.build.json"];

/** Covers the name and the bytes of each file that the build may read. */
export function hashBuildInputs(): string {
  const inFolders = FOLDERS.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
  );
  const hash = createHash("sha256");
  for (const path of [...FILES, ...inFolders.sort()])
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(`\0${path}\0`).update(readFileSync(path));
  return hash.digest("hex");
}
