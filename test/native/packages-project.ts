import { zipSync } from "fflate";
import { stringify } from "yaml";
import { buildProject, resolveAndBuild } from "../../cli/build-project.js";
import { openProject } from "../../cli/project-files.js";
import { sha256Of } from "../../packaging/install/wheel-cache.js";
import { wheel } from "../support/package-index.js";
import { scratchProject } from "../support/scratch.js";

export const LOCK = "spec/app.packages.lock";

type Options = Parameters<typeof wheel>[2] & { files?: Record<string, string> };

/** A wheel that uv can install. Its module's `version` and `tag` say which wheel it is. */
export function fullWheel(label: string, requires: string[] = [], { files = {}, ...options }: Options = {}) {
  const { tag = "py3-none-any" } = options;
  const made = wheel(label, requires, options);
  const module = made.name.replaceAll("-", "_");
  const info = `${module}-${made.version}.dist-info`;
  const texts = {
    [`${module}.py`]: `version = "${made.version}"\ntag = "${tag}"\n`,
    [`${info}/METADATA`]: made.metadata.toString(),
    [`${info}/WHEEL`]: `Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: ${tag}\n`,
    ...files,
  };
  const record = [...Object.keys(texts), `${info}/RECORD`].map((path) => `${path},,\n`).join("");
  const entries = Object.entries({ ...texts, [`${info}/RECORD`]: record });
  const bytes = zipSync(Object.fromEntries(entries.map(([path, text]) => [path, Buffer.from(text)])), {
    mtime: new Date(2020, 0),
  });
  return { ...made, bytes, sha256: sha256Of(bytes) };
}

/** A release's wheels for these versions of Python, on these processors. */
export function compiled(label: string, minors: number[], machines = ["x86_64", "aarch64"]) {
  return machines.flatMap((machine) =>
    minors.map((minor) => fullWheel(label, [], { tag: `cp3${minor}-cp3${minor}-manylinux_2_17_${machine}` })),
  );
}

export const native = (packages: string[]) => ({ engine: "native", clock: true, packages });

/** A project whose one spec is rewritten for each build. A list of packages stands for one native sandbox. */
export function nativeApp(files = {}) {
  const folder = scratchProject({ "package.json": '{ "name": "agents", "type": "module" }', ...files });
  const open = (wanted: string[] | Record<string, object>) => {
    const sandboxes = Array.isArray(wanted) ? { python: native(wanted) } : wanted;
    const agents = { main: { model: "openai/gpt-5", instruction: "Help.", tools: Object.keys(sandboxes) } };
    folder.write({ "spec/app.agent.yaml": stringify({ version: 1, sandboxes, agents }) });
    return openProject(folder.path("spec"), folder.path("generated"));
  };
  const releases = () => JSON.parse(folder.read(LOCK)).sandboxes.python.releases;
  return {
    folder,
    releases,
    pins: () => releases().map(({ name, version, marker }) => `${name} ${version}${marker ? `; ${marker}` : ""}`),
    check: (wanted: Parameters<typeof open>[0]) =>
      buildProject(open(wanted), "check").diagnostics.map(({ code }) => code),
    /** Gives the diagnostics, each with the text of its line. */
    async build(wanted: Parameters<typeof open>[0]) {
      const { diagnostics } = await resolveAndBuild(open(wanted));
      const lines = folder.read("spec/app.agent.yaml").split("\n");
      return diagnostics.map(({ line, code, message }) => `${lines[line - 1]?.trim()} | ${code}: ${message}`);
    },
  };
}
