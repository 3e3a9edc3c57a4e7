import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "esbuild";
import { packageFile } from "../../runtime/machine/package-file.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";
import { TEMPORAL_PACKAGES } from "../../runtime/temporal/sdk.js";
import { compileWorkflow } from "../../runtime/temporal/workflow.js";
import { CommandError } from "../exit.js";
import type { Contents } from "./contents.js";
import { WORKFLOW_FILE } from "./description.js";
import { findPackage, manifestOf } from "./npm-packages.js";

const INSTALL = `run "npm install ${TEMPORAL_PACKAGES.join(" ")}"`;

export interface BundledTemporal {
  /** The packages to copy, by name and real folder. They hold an addon, and start a thread from a file. */
  readonly packages: ReadonlyMap<string, string>;
  readonly contents: Contents;
  readonly plugin: Plugin;
}

/** Temporal's SDK is large, so a bundle holds it only when the project's `dependencies` name it. */
export async function bundleTemporal(projectDir: string): Promise<BundledTemporal> {
  const { dependencies = {} } = existsSync(join(projectDir, "package.json")) ? manifestOf(projectDir) : {};
  if (!("@temporalio/worker" in dependencies))
    return { packages: new Map(), contents: new Map(), plugin: libraryImports(false) };
  const packages = TEMPORAL_PACKAGES.map((name) => {
    const folder = findPackage(name, packageFile("."));
    if (folder === undefined) throw new CommandError(`${name} is not installed; ${INSTALL}`);
    return [name, folder] as const;
  });
  const contents: Contents = new Map([[WORKFLOW_FILE, { kind: "text", text: await compileWorkflow() }]]);
  return { packages: new Map(packages), contents, plugin: libraryImports(true) };
}

function libraryImports(isHeld: boolean): Plugin {
  const message = `this bundle lacks Temporal's SDK; in the project, ${INSTALL}, and bundle it again`;
  return {
    name: "temporal",
    setup(build) {
      build.onResolve({ filter: /^@temporalio\// }, ({ path, importer }) => {
        if (!contains(packageFile("dist"), importer)) return undefined;
        return isHeld ? { path, external: true } : { path: "sdk", namespace: "temporal" };
      });
      build.onLoad({ filter: /^/, namespace: "temporal" }, () => ({
        contents: `module.exports = {}; throw Object.assign(new Error(${JSON.stringify(message)}), { name: "AdkError" });`,
      }));
    },
  };
}
