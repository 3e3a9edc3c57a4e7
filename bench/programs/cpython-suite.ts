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
  base64 struct zlib gzip sqlite3 datetime time calendar strptime pathlib os fileio tempfile shutil glob
  fnmatch zipfile logging uuid tomllib configparser xml_etree urlparse
  asyncio.test_locks asyncio.test_queues asyncio.test_taskgroups asyncio.test_timeouts asyncio.test_waitfor
  asyncio.test_futures asyncio.test_futures2 asyncio.test_runners asyncio.test_context asyncio.test_threads
`;
const ATTEMPT_TIMEOUT_MS = 6000;
const SUITE = "/suite/test";
const MARK = "@report ";

type Status = "running" | "passed" | "failed" | "skipped";
/** Each test's status, with the last line of a failure. */
type Outcome = Map<string, { readonly status: Status; readonly reason: string }>;

interface Attempt {
  readonly stdout: string;
  /** Why the interpreter stopped early, if it did. */
  readonly stopped?: string;
}

/** Python that runs the module's remaining tests, and reports each as it goes. */
function driver(module: string, done: readonly string[]): string {
  return `
import contextlib, io, json, os, sys, tempfile, unittest
os.chdir(tempfile.mkdtemp())
sys.path.append("/suite")
import test.support
test.support.use_resources = {}
test.support.verbose = 0
# Whole modules about asyncio ask for sockets, though few of their tests use one.
needs_socket = vars(test.support).setdefault("needs_socket", test.support.requires_working_socket)
test.support.requires_working_socket = lambda module=False: None if module else needs_socket()
# Pyodide leaves out the pure-Python twins of these two, so the tests for a twin run on the C module.
from test.support import import_helper
import_fresh = vars(import_helper).setdefault("import_fresh", import_helper.import_fresh_module)
import_helper.import_fresh_module = lambda name, *args, **kwargs: (
    __import__(name) if name in ("decimal", "zoneinfo") else import_fresh(name, *args, **kwargs))

def report(name, status, reason="", write=os.write, dumps=json.dumps):
    write(1, f"\\n${MARK}{dumps([name, status, reason[:200]])}\\n".encode())

def cases(suite):
    for item in suite:
        yield from cases(item) if isinstance(item, unittest.TestSuite) else [item]

class Result(unittest.TestResult):
    def startTest(self, test): report(test.id(), "running")
    def addSuccess(self, test): report(test.id(), "passed")
    def addExpectedFailure(self, test, error): self.addSuccess(test)
    def addUnexpectedSuccess(self, test): report(test.id(), "failed", "unexpected success")
    def addSkip(self, test, reason): report(getattr(test, "test_case", test).id(), "skipped")
    def addError(self, test, error): report(test.id(), "failed", repr(error[1]))
    addFailure = addError
    def addSubTest(self, test, subtest, error): error and self.addError(test, error)

done = set(${JSON.stringify(done)})
with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
    try:
        suite = unittest.TestLoader().loadTestsFromName("test.test_${module}")
        unittest.TestSuite(case for case in cases(suite) if case.id() not in done).run(Result())
    except unittest.SkipTest:
        report("${module}", "skipped")`;
}

/** A stopped module goes on from the test that it was in. That test fails if it also stops a run that it begins. */
async function runModule(module: string, attempt: (code: string) => Promise<Attempt>): Promise<Outcome> {
  const outcome: Outcome = new Map();
  for (;;) {
    const done = [...outcome].filter(([, { status }]) => status !== "running").map(([id]) => id);
    const { stdout, stopped } = await attempt(driver(module, done));
    const reports: [string, Status, string][] = stdout
      .split("\n")
      .filter((line) => line.startsWith(MARK))
      .map((line) => JSON.parse(line.slice(MARK.length)));
    for (const [id, status, reason] of reports) {
      if (outcome.get(id)?.status !== "failed") outcome.set(id, { status, reason });
    }
    if (stopped === undefined) return outcome;
    const [first, ...later] = reports.filter(([, status]) => status === "running");
    if (later.length === 0) outcome.set(first?.[0] ?? module, { status: "failed", reason: stopped.slice(-300) });
    // A module whose very first test stops the interpreter is given up: the rest are not counted.
    if (!first || outcome.size === 1) return outcome;
  }
}

const [folder, ...chosen] = process.argv.slice(2);
if (!folder) throw new Error("Give the folder of CPython 3.14's `test` package.");
const root = resolve(folder);

const tool = pythonTool({
  name: "python",
  clock: true,
  mounts: { [SUITE]: { from: root } },
  limits: { timeoutMs: ATTEMPT_TIMEOUT_MS, memoryBytes: 2 ** 30, outputBytes: 2 ** 24 },
});
const ctx = { appName: "suite", userId: "u", sessionId: "s", signal: new AbortController().signal } as ToolContext;

async function inSandbox(code: string): Promise<Attempt> {
  const { status, stdout, stderr } = await tool.execute({ code }, ctx);
  return status === "success" ? { stdout } : { stdout, stopped: stderr.trim() };
}

let stock: PyodideAPI | undefined;

/** Booting is slow, so one interpreter serves until a test breaks it. */
async function inStock(code: string): Promise<Attempt> {
  if (!stock) {
    stock = await loadPyodide({ stderr() {} });
    stock.mountNodeFS(SUITE, root);
  }
  const lines: string[] = [];
  stock.setStdout({ batched: (line) => lines.push(line) });
  try {
    runInNewContext("stock.runPython(code)", { stock, code }, { timeout: ATTEMPT_TIMEOUT_MS });
    return { stdout: lines.join("\n") };
  } catch (error) {
    stock = undefined;
    return { stdout: lines.join("\n"), stopped: String(error) };
  }
}

function printRow(label: string, ...sides: (readonly Outcome[])[]): void {
  const cells = sides.flatMap((outcomes) => {
    const tests = outcomes.flatMap((outcome) => [...outcome.values()]);
    const counts = ["passed", "failed", "skipped"].map(
      (wanted) => tests.filter(({ status }) => status === wanted).length,
    );
    return counts.map((count) => String(count).padStart(8));
  });
  console.log(label.padEnd(26) + cells.join(""));
}

// Stock Pyodide's asyncio leaves work on Node's own event loop, where a failure would end the run.
process.on("uncaughtException", (error) => console.error(`stock Pyodide: ${String(error).slice(0, 200)}`));

console.log(`${"sandbox".padStart(50)}${"stock Pyodide".padStart(24)}`);
console.log(" ".repeat(26) + "  passed  failed skipped".repeat(2));
const ours: Outcome[] = [];
const theirs: Outcome[] = [];
for (const module of chosen.length > 0 ? chosen : MODULES.trim().split(/\s+/)) {
  const [confined, plain] = [await runModule(module, inSandbox), await runModule(module, inStock)];
  ours.push(confined);
  theirs.push(plain);
  printRow(module, [confined], [plain]);
  for (const [id, { status, reason }] of confined) {
    if (status === "failed" && plain.get(id)?.status !== "failed") console.log(`    only here: ${id}: ${reason}`);
  }
}
printRow("total", ours, theirs);
await tool.close();
process.exit();
