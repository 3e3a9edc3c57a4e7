import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { buildProject, resolveAndBuild } from "../../cli/build-project.js";
import { openProject } from "../../cli/project-files.js";
import { cacheFolder } from "../../packaging/install/cache-folder.js";
import { mainModules } from "../../packaging/install/modules.js";
import { oneShotExecutor } from "../../runtime/sandbox/executors.js";
import { serveIndex, wheel } from "../support/package-index.js";
import { scratchProject } from "../support/scratch.js";

const LOCK = "spec/app.packages.lock";

/** A project whose sandbox lists a local wheel for each of `wheels`, from its fifth line on. */
function appWith(wheels: Record<string, Record<string, string>>, sandbox = {}, others = {}) {
  const folder = scratchProject({});
  const packages = Object.entries(wheels).map(([name, files]) => {
    const all = { ...files, [`${name}-1.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1\n` };
    const bytes = zipSync(Object.fromEntries(Object.entries(all).map(([path, text]) => [path, Buffer.from(text)])));
    folder.write({ [`spec/${name}-1-py3-none-any.whl`]: bytes });
    return `${name}-1-py3-none-any.whl`;
  });
  const open = (more = others) => {
    const sandboxes = { python: { packages, ...sandbox }, ...more };
    const agents = { main: { model: "openai/gpt-5", instruction: "Help.", tools: Object.keys(sandboxes) } };
    folder.write({ "spec/app.agent.yaml": stringify({ version: 1, sandboxes, agents }) });
    return openProject(folder.path("spec"), folder.path("generated"));
  };
  const build = async (more = others) =>
    (await resolveAndBuild(open(more))).diagnostics.map(({ line, code, message }) => `${line} ${code}: ${message}`);
  return { folder, open, build };
}

const bases = () => readdirSync(join(cacheFolder(), "bases"));

test("each listed package that cannot be imported fails the build at its entry, and nothing is written", async () => {
  await serveIndex([]);
  const { folder, build } = appWith({
    fine: { "fine.py": "file = open(__file__)", "tests/__init__.py": "import pytest", "release.py": "exit(1)" },
    windowed: {
      "windowed/__init__.py": "try: from . import ui\nexcept ImportError: raise ImportError('Reinstall.')",
      "windowed/ui.py": "import tkinter",
    },
    space_part: { "space/part/__init__.py": "import threading; threading.Thread().start()" },
    aborts: { "aborts.py": "import os; os.abort()" },
    loud: { "other_name.py": "raise ValueError('one\\n\\x1b[2Jtwo')", "tests/__init__.py": "" },
    empty: {},
  });
  const failure = (line: number, name: string, cause: string) =>
    `${line} unimportable-package: ${name} cannot be imported on Pyodide: ${cause}; try "engine: native"`;
  expect(await build()).toEqual([
    failure(6, "windowed", "ModuleNotFoundError: No module named 'tkinter' (in windowed/ui.py)"),
    failure(7, "space-part", "RuntimeError: can't start new thread (in space/part/__init__.py)"),
    failure(8, "aborts", "The interpreter crashed: it aborted"),
    failure(9, "loud", "ValueError: one [2Jtwo (in other_name.py)"),
  ]);
  expect([folder.has(LOCK), folder.has("generated")]).toEqual([false, false]);
});

test("a package that may need a grant is locked with a warning, and the build gives it none", async () => {
  await serveIndex([]);
  const { folder, build } = appWith(
    {
      keyed: { "keyed.py": "import os; os.environ['REGION']" },
      writes: { "writes.py": "open('/out/mark', 'w')" },
      dated: { "dated.py": "import datetime; assert datetime.date.today().year > 2000" },
    },
    { env: { REGION: "eu" }, mounts: { "/out": { from: "../out", access: "read-write" } }, clock: true },
  );
  expect(await build()).toEqual([
    expect.stringMatching(/^5 unchecked-package: keyed .* env or mounts; .* KeyError: 'REGION'/),
    expect.stringMatching(/^6 unchecked-package: writes .* FileNotFoundError/),
  ]);
  expect([folder.has(LOCK), folder.has("out")]).toEqual([true, false]);
});

test("no grant excuses a missing module", async () => {
  await serveIndex([]);
  const { build } = appWith({ gui: { "gui.py": "import tkinter" } }, { env: { REGION: "eu" } });
  expect(await build()).toEqual([expect.stringMatching(/^5 unimportable-package/)]);
});

test("the first call finds the base that the build made, and a lock that fits starts no sandbox", async () => {
  await serveIndex([wheel("b 1")]);
  const { folder, open, build } = appWith({ own: { "own.py": "" } });
  expect(buildProject(open(), "check").diagnostics).toMatchObject([{ code: "missing-lock" }]);
  expect(existsSync(join(cacheFolder(), "bases"))).toBe(false);
  expect(await build()).toEqual([]);
  const built = bases();

  const [pin] = JSON.parse(folder.read(LOCK)).sandboxes.python.wheels;
  const executor = oneShotExecutor({ packages: [{ ...pin, path: folder.path(pin.path) }] });
  await executor.start().finally(() => executor.stop());
  expect(built).toHaveLength(1);
  expect(bases()).toEqual(built);

  rmSync(join(cacheFolder(), "bases", String(built[0])), { recursive: true });
  expect([await build(), bases()]).toEqual([[], []]);
  expect(await build({ second: { packages: ["b"] } })).toEqual([]);
  expect(bases()).toEqual([expect.not.stringMatching(String(built[0]))]);
});

test("a wheel that cannot be fetched is locked, with a warning that nothing was checked", async () => {
  await serveIndex([wheel("a 1", ["b"]), { ...wheel("b 1"), bytes: Buffer.from("cut short") }]);
  const { folder, build } = appWith({}, { packages: ["a"] });
  expect(await build()).toEqual([expect.stringMatching(/^5 unchecked-package: the imports were not checked: b-1-/)]);
  expect(folder.has(LOCK)).toBe(true);
});

test("a wheel that cannot be unpacked fails the build", async () => {
  await serveIndex([]);
  const { build } = appWith({ bad: { "../out.py": "" } });
  expect(await build()).toEqual([expect.stringMatching(/^5 package-unavailable: .*unsafe path/)]);
});

test.each([
  ["sympy", ["sympy/__init__.py", "sympy/core/__init__.py", "isympy.py"], ["sympy"]],
  ["beautifulsoup4", ["bs4/__init__.py", "tests/a.py", "docs/conf.py", "setup.py", "_private.py"], ["bs4"]],
  ["ruamel-yaml", ["ruamel/yaml/__init__.py", "ruamel/yaml/main.py"], ["ruamel.yaml"]],
  ["fast", ["fast.cpython-314-wasm32-emscripten.so", "fast.libs/libz.so"], ["fast"]],
  ["docs", ["docs/__init__.py"], ["docs"]],
  ["types-six", ["six-stubs/__init__.pyi", "types_six-1.dist-info/METADATA"], []],
])("%s, with the files %j, is checked by importing %j", (project, files, modules) => {
  expect(mainModules(project, files)).toEqual(modules);
});
