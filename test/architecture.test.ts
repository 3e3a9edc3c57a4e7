import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { ts } from "ts-morph";
import { expect, test } from "vitest";
import { slashedPath } from "../runtime/machine/host-path.js";
import { packageFile } from "../runtime/machine/package-file.js";
import { Folder, scratchDir } from "./support/scratch.js";

const importing = (specifier, name = "thing") => `export { ${name} } from "${specifier}";\n`;

const WRONG = {
  "runtime/wrong.ts": importing("../generator/ir.js"),
  "runtime/runner.ts": importing("./app/assembly.js"),
  "runtime/core/part.ts": importing("../tools/execute.js"),
  "runtime/core/runner-user.ts": importing("../runner.js"),
  "runtime/core/library.ts": importing("yaml/util"),
  "runtime/core/lazy.ts": 'export const thing = await import("../sandbox/tool.js");\n',
  "runtime/core/typed.ts": 'export type { Thing } from "../agents/toolbox.js";\n',
  "runtime/models/openai/deep.ts": importing("../../stores/in-memory.js"),
  "runtime/stores/wrong.ts": importing("../sandbox/tool.js"),
  "runtime/tools/wrong.ts": importing("../sandbox/tool.js"),
  "runtime/agents/wrong.ts": importing("../app/assembly.js"),
  "runtime/sandbox/files/wrong.ts": importing("../../runner.js"),
  "runtime/app/wrong.ts": importing("../server/handler.js"),
  "runtime/server/wrong.ts": importing("../../cli/exit.js"),
  "runtime/server/queue.ts": importing("../temporal/queue.js"),
  "runtime/temporal/wrong.ts": importing("../stores/in-memory.js"),
  "runtime/sandbox/inside.ts": importing("./engines/wasm/pool/pool.js"),
  "runtime/sandbox/engines/wasm/wrong.ts": importing("../pyodide/build.js"),
  "runtime/session/wrong.ts": importing("../turn/invocation.js"),
  "runtime/turn/wrong.ts": importing("../agents/toolbox.js"),
  "packaging/resolver/wrong.ts": importing("../../generator/ir.js"),
  "packaging/requirements/wrong.ts": importing("../index/client.js"),
  "cli/wrong.ts": importing("../runtime/sandbox/engines/wasm/pool/pool.js"),
  "generator/fetches.ts": importing("../packaging/index/client.js"),
  "test/wrong.ts": importing("../bench/measure.js"),
  "generator/command.ts": importing("../cli/exit.js"),
  "generator/writes.ts": importing("node:fs", "writeFileSync"),
  "generator/spawns.ts": importing("node:child_process", "spawn"),
  "generator/global.ts": "export const folder = process.cwd();\n",
  "generator/source/writes.ts": importing("node:fs/promises", "writeFile"),
  "generator/source/wrong.ts": importing("../lower/spec.js"),
  "generator/lower/wrong.ts": importing("../checks/names.js"),
  "generator/checks/wrong.ts": importing("../emit/module.js"),
  "generator/emit/wrong.ts": importing("../diagnostics/diagnostic.js"),
  "generator/emit/template.ts": importing("node:fs", "writeFileSync"),
};

const RIGHT = {
  "runtime/agents/right.ts": importing("../tools/execute.js"),
  "runtime/server/right.ts": importing("../runner.js"),
  "runtime/temporal/right.ts": importing("../runner.js"),
  "generator/lower/right.ts": importing("node:path", "posix"),
  "cli/right.ts": importing("../generator/ir.js"),
};

test("the linter refuses every import that points the wrong way, and any I/O in the generator", () => {
  const folder = new Folder(scratchDir());
  folder.write({ "biome.json": readFileSync(packageFile("biome.json")), ...WRONG, ...RIGHT });
  const biome = packageFile("node_modules/@biomejs/biome/bin/biome");
  const flags = ["--vcs-enabled=false", "--reporter=github", "--max-diagnostics=none"];
  const { stdout } = spawnSync(process.execPath, [biome, "lint", ...flags], { cwd: folder.dir, encoding: "utf8" });
  const refused = stdout.matchAll(/^::error title=lint\/style\/noRestricted\w+,file=([^,]+)/gm);
  const files = Array.from(refused, ([, file]) =>
    slashedPath(folder.dir, resolve(folder.dir, decodeURIComponent(file))),
  );
  expect(files.sort()).toEqual(Object.keys(WRONG).sort());
});

/** Each source file with the files that it imports. Asking the type checker for those would take ten seconds. */
function importGraph() {
  const { config } = ts.readConfigFile(packageFile("tsconfig.json"), ts.sys.readFile);
  const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, packageFile("."));
  const cache = ts.createModuleResolutionCache(packageFile("."), (name) => name, options);
  const graph = new Map<string, string[]>();
  for (const file of [...fileNames, ...ts.sys.readDirectory(packageFile("playground"), [".ts", ".tsx"])]) {
    const imported = ts
      .preProcessFile(readFileSync(file, "utf8"))
      .importedFiles.filter(({ fileName }) => /^(\.|adk-gen)/.test(fileName))
      .flatMap(({ fileName }) => ts.resolveModuleName(fileName, file, options, ts.sys, cache).resolvedModule ?? [])
      .map(({ resolvedFileName }) => resolvedFileName);
    graph.set(file, imported);
  }
  return graph;
}

test("no files import each other in a circle, even for types, but the core's", () => {
  const graph = importGraph();
  const circles = [];
  const finished = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) circles.push(path.slice(path.indexOf(file)).map((one) => relative(packageFile("."), one)));
    if (path.includes(file) || finished.has(file)) return;
    for (const imported of graph.get(file) ?? []) visit(imported, [...path, file]);
    finished.add(file);
  };
  for (const file of graph.keys()) visit(file, []);
  expect(finished.size).toBeGreaterThan(300);
  expect([...graph.values()].flat().length).toBeGreaterThan(1000);
  expect(circles.filter((circle) => !circle.every((path) => path.startsWith(join("runtime", "core"))))).toEqual([]);
});
