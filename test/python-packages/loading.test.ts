import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { checkGrants } from "../../runtime/sandbox/grants/checked-grants.js";
import { narrowGrants } from "../../runtime/sandbox/grants/narrowing.js";
import { folderWith, sandboxWith } from "../sandbox/harness.js";
import { countingLibrary, wheelWith } from "../sandbox/zipped-wheel.js";

let cache: string;
beforeEach(() => {
  cache = folderWith();
  vi.stubEnv("ADK_GEN_CACHE_DIR", cache);
});

const greeter = () =>
  wheelWith("greeter", {
    "greeter/__init__.py": "import os\nseen = []\nbuilt = os.urandom(8).hex()\nenv = dict(os.environ)",
    "greeter/late.py": "answer = 42",
    "greeter/words.txt": "hello",
    "greeter-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n",
    "greeter-1.0.data/purelib/extra.py": "moved = True",
  });

test("a wheel's modules, data and metadata can be read but not changed, and only where it is granted", async () => {
  const { tool, value, failure } = sandboxWith({ packages: [greeter()], env: { TOKEN: "secret" } });
  expect(tool.description).toContain("- Packages: greeter 1.0.");
  const code = `import greeter.late, extra
from importlib import metadata, resources
greeter.late.answer, extra.moved, resources.read_text("greeter", "words.txt"), metadata.version("greeter"), greeter.env`;
  expect(await value(code)).toEqual([42, true, "hello", "1.0", {}]);
  expect(await value("import os, greeter.late; os.path.exists(greeter.late.__cached__)")).toBe(true);
  expect(await failure("import greeter; open(greeter.__file__, 'w')")).toContain("Read-only file system");
  expect(await sandboxWith().failure("import greeter")).toContain("No module named 'greeter'");
});

test("a session keeps its changes to a package, and no other session sees them", async () => {
  const { value } = sandboxWith({ mode: "repl", packages: [greeter()] });
  const add = (sessionId: string) =>
    value(`import greeter; greeter.seen += "${sessionId}"; greeter.seen`, { sessionId });
  expect([await add("a"), await add("b"), await add("a")]).toEqual([["a"], ["b"], ["a", "a"]]);
});

test("sandboxes that build at once end up on one base, which later ones use without the wheel", async () => {
  const wheel = greeter();
  const built = () => sandboxWith({ packages: [wheel] }).value("import greeter; greeter.built");
  const [first, second] = await Promise.all([built(), built()]);
  rmSync(wheel.path as string);
  expect([second, await built()]).toEqual([first, first]);
  expect(readdirSync(join(cache, "bases"))).toHaveLength(1);
});

test("importing ahead of time does not use up the code's time", async () => {
  const packages = [wheelWith("slow", { "slow.py": "import time; time.sleep(1.5); done = True" })];
  expect(await sandboxWith({ packages, limits: { timeoutMs: 1000 } }).value("import slow; slow.done")).toBe(true);
});

test("a module that cannot be imported ahead of time is left to each session", async () => {
  const wheel = wheelWith("mixed", {
    "crashes.py": "import os; os.abort()",
    "fine.py": "",
    "holds.py": "file = open(__file__)",
    "needs_env.py": "import os; print('loading'); token = os.environ['TOKEN']",
    "native.so": "not WebAssembly",
  });
  const { value, failure } = sandboxWith({ packages: [wheel], env: { TOKEN: "secret" } });
  expect(await value("import sys; {'crashes', 'fine', 'holds', 'needs_env'} & set(sys.modules)")).toEqual(["fine"]);
  expect(await value("import holds, needs_env; holds.file.read(4), needs_env.token")).toEqual(["file", "secret"]);
  expect(await failure("import native")).toMatch(/^ImportError: .*native.so: it is not a WebAssembly library/);
});

test("a library that no package holds cannot be loaded", async () => {
  const code = "open('/tmp/own.so', 'wb').write(b'\\0asm\\1\\0\\0\\0'); import own";
  expect(await sandboxWith().failure(code)).toMatch(/^ImportError: .*only a granted package's library can load/);
});

test.each([
  ["a path that leads out", () => wheelWith("bad", { "../../out.py": "" }), 'unsafe path "../../out.py"'],
  ["another hash", () => ({ ...greeter(), sha256: "0".repeat(64) }), "has changed since its hash was locked"],
])("a wheel with %s is refused, and leaves nothing in the cache", async (_, wheel, reason) => {
  expect(await sandboxWith({ packages: [wheel()] }).failure("1")).toContain(reason);
  expect(readdirSync(join(cache, "bases"))).toEqual([]);
});

test("a compiled library gets only the allowed system calls, and keeps nothing from one call to the next", async () => {
  const wheel = wheelWith("compiled", {
    "_counts.so": countingLibrary("_counts", "proc_exit"),
    "_scripts.so": countingLibrary("_scripts", "emscripten_run_script"),
  });
  const { failure } = sandboxWith({ packages: [wheel] });
  for (let call = 0; call < 4; call++) expect(await failure("import _counts")).toContain("it exited with code 1.");
  expect(await failure("import _scripts")).toContain("emscripten_run_script, which the sandbox does not provide");
});

test("a request that narrows the grants keeps the packages", async () => {
  const narrowed = narrowGrants(checkGrants("python", { packages: [greeter()], clock: true }), { clock: false });
  expect(await sandboxWith(narrowed).value("import greeter.late; greeter.late.answer")).toBe(42);
});
