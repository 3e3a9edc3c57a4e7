import type { TestSandbox } from "../sandbox/harness.js";

/** Where the sandbox must mount CPython's `test` package. */
export const SUITE = "/suite/test";
const MARK = "@report ";

export interface Result {
  readonly status: "running" | "passed" | "failed" | "skipped";
  /** Why the test failed, or else empty. */
  readonly reason: string;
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

/**
 * Runs one of CPython's test modules, and returns each test's result by its id. When the interpreter stops, the module
 * goes on from the test that it was in. That test fails only if it also stops the call that begins with it.
 */
export async function runModule(module: string, sandbox: TestSandbox): Promise<Map<string, Result>> {
  const results = new Map<string, Result>();
  for (;;) {
    const done = [...results].filter(([, { status }]) => status !== "running").map(([id]) => id);
    const call = await sandbox.run(driver(module, done));
    const reports: [string, Result["status"], string][] = call.stdout
      .split("\n")
      .filter((line) => line.startsWith(MARK))
      .map((line) => JSON.parse(line.slice(MARK.length)));
    for (const [id, status, reason] of reports) {
      if (results.get(id)?.status !== "failed") results.set(id, { status, reason });
    }
    if (call.status === "success") return results;
    const [first, ...later] = reports.filter(([, status]) => status === "running");
    if (!first) throw new Error(`${module} stopped outside any test: ${call.stderr}`);
    if (later.length === 0) results.set(first[0], { status: "failed", reason: call.stderr.slice(-300) });
  }
}
