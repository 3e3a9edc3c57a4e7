import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { realPath } from "../../runtime/machine/host-path.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { Folder } from "../support/scratch.js";

export const ok = { status: 0 };
export const repository = new Folder(packageFile("."));
const home = realPath(mkdtempSync(join(tmpdir(), "adk-gen-package-")));

beforeAll(() => expect(repository.exec("npm", ["pack", "--pack-destination", home])).toMatchObject(ok));
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));

export function tarball() {
  return join(
    home,
    readdirSync(home).find((name) => name.endsWith(".tgz")),
  );
}

export function install(project: Folder, ...packages: string[]) {
  expect(project.exec("npm", ["install", "--prefer-offline", "--no-audit", ...packages])).toMatchObject(ok);
}

/** A project in which the packed package and these others are installed before the suite's tests. */
export function installedProject(name: string, files: Record<string, string>, ...packages: string[]) {
  const project = new Folder(join(home, name), join(home, name, "node_modules/adk-gen/dist/cli.js"));
  beforeAll(() => {
    project.write(files);
    install(project, tarball(), ...packages);
  });
  return project;
}
