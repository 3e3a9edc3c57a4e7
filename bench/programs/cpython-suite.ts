// Runs CPython's own tests in the sandbox and in stock Pyodide, and prints the counts side by side.
// Usage: tsx bench/programs/cpython-suite.ts <folder of the `test` package> [module...]

import { resolve } from "node:path";
import { runInNewContext } from "node:vm";
import { pythonTool, type ToolContext } from "adk-gen";
import { loadPyodide, type PyodideAPI } from "pyodide";

const MODULES = `
  class descr patma generators genexps yield_from coroutines asyncgen exceptions exception_group except_star grammar
  fstring tstring dict list int float dataclasses enum typing abc contextlib contextlib_async functools itertools
  collections heapq bisect copy re string textwrap csv json decimal fractions math statistics random secrets hashlib hmac
  base64 struct zlib gzip sqlite3 zoneinfo datetime time calendar strptime pathlib os fileio tempfile shutil glob
  fnmatch zipfile logging uuid tomllib configparser xml_etree urlparse
  asyncio.test_locks asyncio.test_queues asyncio.test_taskgroups asyncio.test_timeouts asyncio.test_waitfor
  asyncio.test_futures asyncio.test_futures2 asyncio.test_runners asyncio.test_context asyncio.test_threads
`;
const MODULE_TIMEOUT_MS = 60_000;
const SUITE = "/suite/test";

interface Outcome {
  readonly passed: number;
  readonly skipped: number;
  /** The last line of each failure, by the test's id. */
  readonly failures: Readonly<Record<string, string>>;
}

/** Python whose value is the module's `Outcome`, as JSON text. */
function driver(module: string): string {
  return `
import contextlib, io, json, os, sys, tempfile, types, unittest
os.chdir(tempfile.mkdtemp())
sys.path.append("/suite")
import test.support
test.support.use_resources = {}
test.support.verbose = 0
# This package's own __init__ skips all of it where there are no sockets.
sys.modules["test.test_asyncio"] = test.test_asyncio = types.ModuleType("test.test_asyncio")
test.test_asyncio.__path__ = ["${SUITE}/test_asyncio"]

class Result(unittest.TestResult):
    passed = 0
    def addSuccess(self, test): self.passed += 1

result = Result()
with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
    try:
        unittest.TestLoader().loadTestsFromName("test.test_${module}").run(result)
    except unittest.SkipTest as reason:
        result.skipped.append(reason)
failures = {getattr(case, "test_case", case).id(): text.strip().splitlines()[-1][:200]
            for case, text in result.errors + result.failures}
json.dumps({"passed": result.passed, "skipped": len(result.skipped), "failures": failures})`;
}

/** A module that did not finish counts as one failure. */
function unfinished(module: string, reason: string): Outcome {
  return { passed: 0, skipped: 0, failures: { [`${module} did not finish`]: reason.trim().slice(-200) } };
}

const [folder, ...chosen] = process.argv.slice(2);
if (!folder) throw new Error("Give the folder of CPython 3.14's `test` package.");
const root = resolve(folder);

const tool = pythonTool({
  name: "python",
  clock: true,
  mounts: { [SUITE]: { from: root } },
  limits: { timeoutMs: MODULE_TIMEOUT_MS, memoryBytes: 2 ** 30 },
});
const ctx = { appName: "suite", userId: "u", sessionId: "s", signal: new AbortController().signal } as ToolContext;

async function inSandbox(module: string): Promise<Outcome> {
  const { output, stderr } = await tool.execute({ code: driver(module) }, ctx);
  return typeof output === "string" ? JSON.parse(output) : unfinished(module, stderr);
}

let stock: PyodideAPI | undefined;

/** Booting is slow, so one interpreter serves until a module breaks it. */
async function inStock(module: string): Promise<Outcome> {
  if (!stock) {
    stock = await loadPyodide({ stdout() {}, stderr() {} });
    stock.mountNodeFS(SUITE, root);
  }
  try {
    const scope = { stock, code: driver(module) };
    return JSON.parse(runInNewContext("stock.runPython(code)", scope, { timeout: MODULE_TIMEOUT_MS }));
  } catch (error) {
    stock = undefined;
    return unfinished(module, String(error));
  }
}

function printRow(label: string, ...sides: (readonly Outcome[])[]): void {
  const cells = sides.flatMap((outcomes) =>
    [
      outcomes.map(({ passed }) => passed),
      outcomes.map(({ failures }) => Object.keys(failures).length),
      outcomes.map(({ skipped }) => skipped),
    ].map((counts) => String(counts.reduce((sum, count) => sum + count, 0)).padStart(8)),
  );
  console.log(label.padEnd(26) + cells.join(""));
}

// Stock Pyodide's asyncio leaves work on Node's own event loop, where a failure would end the run.
process.on("uncaughtException", (error) => console.error(`stock Pyodide: ${String(error).slice(0, 200)}`));

console.log(`${"sandbox".padStart(50)}${"stock Pyodide".padStart(24)}`);
console.log(" ".repeat(26) + "  passed  failed skipped".repeat(2));
const ours: Outcome[] = [];
const theirs: Outcome[] = [];
for (const module of chosen.length > 0 ? chosen : MODULES.trim().split(/\s+/)) {
  const [confined, plain] = [await inSandbox(module), await inStock(module)];
  ours.push(confined);
  theirs.push(plain);
  printRow(module, [confined], [plain]);
  for (const [id, reason] of Object.entries(confined.failures)) {
    if (!Object.hasOwn(plain.failures, id)) console.log(`    only in the sandbox: ${id}: ${reason}`);
  }
}
printRow("total", ours, theirs);
await tool.close();
process.exit();
