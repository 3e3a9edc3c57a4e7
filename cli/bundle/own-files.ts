import { buildSync } from "esbuild";
import type { Language } from "../../runtime/core/tool.js";
import { STAMP_FILE } from "../../runtime/machine/own-build.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { SQLITE_DRIVER } from "../../runtime/stores/sql/sqlite/driver.js";
import { CommandError } from "../exit.js";
import type { Contents } from "./contents.js";
import { filesOf, findPackage } from "./npm-packages.js";

const SANDBOX_FOLDER = "dist/sandbox/";
const JAVASCRIPT_FOLDER = `${SANDBOX_FOLDER}quickjs/`;
/** A sandbox of either language looks for this when it is made. */
const BUILD_FILE = `${SANDBOX_FOLDER}build.json`;

/** The files of this package that bundled code finds by their paths, when it has sandboxes of these languages. */
export function ownFiles(languages: readonly Language[]): Contents {
  const sandbox = filesOf(packageFile("."), SANDBOX_FOLDER).filter((file) =>
    languages.includes(file.startsWith(JAVASCRIPT_FOLDER) ? "javascript" : "python"),
  );
  const files = ["LICENSE", "NOTICE", STAMP_FILE, ...(languages.length > 0 ? [BUILD_FILE] : []), ...sandbox];
  return new Map(files.map((file) => [file, { kind: "copy", from: packageFile(file) }]));
}

/** The validators that check a `--script` file, with the parts of ajv that they need. */
export function scriptValidators(): Contents {
  const file = "dist/schema-validators.cjs";
  const { outputFiles } = buildSync({
    entryPoints: [packageFile(file)],
    bundle: true,
    minify: true,
    platform: "node",
    write: false,
  });
  return new Map(outputFiles.map(({ text }) => [file, { kind: "text", text }]));
}

/** The packages that this one loads from the disk, by name and real folder. */
export function ownPackages(): Map<string, string> {
  const folder = findPackage(SQLITE_DRIVER, packageFile("."));
  if (folder === undefined) throw new CommandError(`${SQLITE_DRIVER} is not installed; run "npm install"`);
  return new Map([[SQLITE_DRIVER, folder]]);
}
