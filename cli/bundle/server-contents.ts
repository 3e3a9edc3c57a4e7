import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { declarationOf } from "../../generator/emit/declaration.js";
import { renderTemplate } from "../../generator/emit/template.js";
import type { Spec } from "../../generator/ir.js";
import { specsWithHandlers } from "../../generator/ir-queries.js";
import { handlersPathOf } from "../../generator/names.js";
import type { NativeTarget } from "../../packaging/requirements/native-targets.js";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import { CARRIED_FOLDER } from "../../runtime/machine/package-file.js";
import { CommandError } from "../exit.js";
import { shownPath } from "../project-files.js";
import { compileCode } from "./compile-code.js";
import { CODE_FOLDER, type Contents, within } from "./contents.js";
import { type BundleDescription, currentPlatform, DESCRIPTION_FILE } from "./description.js";
import { bundleMcpServer, type Programs } from "./mcp-commands.js";
import { nativeWheels } from "./native-wheels.js";
import { packageContents } from "./npm-packages.js";
import { ownFiles, ownPackages, scriptValidators } from "./own-files.js";
import { ProjectCode } from "./project-code.js";
import { ProjectData } from "./project-data.js";
import {
  projectMounts,
  sandboxesOf,
  sandboxLanguages,
  wheelContents,
  withCarriedWheels,
  writtenFolders,
} from "./sandboxes.js";
import { onlySdks, sdksOf, sdksOfCode } from "./sdks.js";
import { bundleTemporal } from "./temporal.js";
import { LIST_FILE } from "./write-folder.js";

/** All that a folder needs to serve these specs, and what the user should know of it. */
export async function serverContents(
  specs: readonly Spec[],
  projectDir: string,
  target: string,
): Promise<{ contents: Contents; notes: string[] }> {
  const declared = specs.map(declarationOf);
  const sdks = sdksOf(declared);
  const data = new ProjectData(projectDir, target, writtenFolders(declared, projectDir));
  const temporal = await bundleTemporal(projectDir);
  const programs: Programs = { scripts: new Map(), packages: new Map([...ownPackages(), ...temporal.packages]) };
  const apps = declared.map((app) => bundleApp(app, data, programs));
  const cpython = await nativeWheels(sandboxesOf(declared), projectDir);
  if (cpython) data.notes.add(cpython.note);
  const wheels = [...(await wheelContents(declared, projectDir)), ...(cpython?.contents ?? [])];

  const project = new ProjectCode(data, programs.packages);
  const sources = { projectDir, handlers: handlerFiles(specs, projectDir), scripts: programs.scripts };
  const compile = (kept: string[]): Promise<Contents> =>
    compileCode({ ...sources, plugins: [onlySdks(kept), temporal.plugin, project.plugin()] });
  let code = await compile(sdks);
  // Only compiling shows which files the handlers import, and so whether they make models or servers themselves.
  const more = sdksOfCode(project.constructors);
  if (more.length > 0) code = await compile([...sdks, ...more]);

  const languages = sandboxLanguages(apps, project.constructors);
  const packages = packageContents(programs.packages);
  const native = packages.native.length > 0 ? { packages: packages.native, platform: currentPlatform() } : undefined;
  if (native) data.notes.add(`the bundle runs only on ${native.platform}, as it holds ${native.packages.join(", ")}`);
  const own: Contents = new Map([
    ...textFiles({ apps, handlers: handlerNames(specs), native }, cpython?.target),
    ...within(CARRIED_FOLDER, new Map([...ownFiles(languages), ...scriptValidators(), ...wheels])),
    ...temporal.contents,
    ...code,
  ]);
  const clash = [...data.contents.keys()].find((path) => own.has(path) || [CARRIED_FOLDER, LIST_FILE].includes(path));
  if (clash) throw new CommandError(`the bundle needs ${shownPath(projectDir, clash)}, but has its own of that name`);
  return { contents: new Map([...own, ...packages.contents, ...data.contents]), notes: [...data.notes] };
}

function bundleApp(app: AppDeclaration, data: ProjectData, programs: Programs): AppDeclaration {
  for (const { from, access, user } of projectMounts(app, data)) {
    const folder = resolve(data.dir, from);
    if (access === "read-write" || data.isWritten(folder)) data.addFolder(folder);
    else data.add(folder, user);
  }
  const sandboxes = Object.entries(app.sandboxes ?? {}).map(([name, one]) => [name, withCarriedWheels(one)]);
  const mcp = Object.entries(app.mcp ?? {}).map(([name, one]) => [name, bundleMcpServer(name, one, data, programs)]);
  // The bundle's code takes the generated folder's place among those that no sandbox may write to.
  const folders = { ...app.folders, generated: CARRIED_FOLDER };
  return { ...app, folders, sandboxes: Object.fromEntries(sandboxes), mcp: Object.fromEntries(mcp) };
}

function handlerNames(specs: readonly Spec[]): BundleDescription["handlers"] {
  return specs.map((app) =>
    specsWithHandlers(app).map(({ name, handlers }) => ({ spec: name, names: [...handlers.keys()] })),
  );
}

function handlerFiles(specs: readonly Spec[], projectDir: string): Map<string, string> {
  const files = new Map<string, string>();
  for (const { name, file } of specs.flatMap(specsWithHandlers)) {
    const path = resolve(projectDir, handlersPathOf(file));
    if (!existsSync(path))
      throw new CommandError(`${shownPath(projectDir, path)} is missing; run "adk-gen build" to create it`);
    files.set(name, path);
  }
  return files;
}

/** `target` is the machine that native sandboxes' wheels are for, if there are such sandboxes. */
function dockerfile(target: NativeTarget | undefined): string {
  const node = Number.parseInt(process.versions.node, 10);
  if (!target) return renderTemplate("bundle/Dockerfile", { node });
  return renderTemplate("bundle/native-Dockerfile", { node, python: `3.${target.minor}`, machine: target.machine });
}

function textFiles(description: BundleDescription, target: NativeTarget | undefined): Contents {
  const texts = {
    // This is the name that esbuild gives an entry point that is no file.
    "server.js": `import "./${CODE_FOLDER}/stdin.js";\n`,
    "package.json": '{ "private": true, "type": "module" }\n',
    Dockerfile: dockerfile(target),
    ".dockerignore": renderTemplate("bundle/dockerignore", {}),
    [DESCRIPTION_FILE]: `${JSON.stringify(description, null, 2)}\n`,
  };
  return new Map(Object.entries(texts).map(([path, text]) => [path, { kind: "text", text }]));
}
