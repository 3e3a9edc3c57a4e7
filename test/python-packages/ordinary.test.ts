import { beforeAll, describe, expect, test, vi } from "vitest";
import { folderWith, sandboxWith } from "../sandbox/harness.js";
import { wheelWith } from "../sandbox/zipped-wheel.js";

beforeAll(() => void vi.stubEnv("ADK_GEN_CACHE_DIR", folderWith()));

const packages = [
  wheelWith("ordinary", {
    "browser.py": `import js, pyodide.http
from js import fetch
from pyodide.ffi import JsException, JsProxy
class Wrapper(JsProxy): pass
has_window = hasattr(js, "window")
def request():
    try: js.XMLHttpRequest.new()
    except JsException as error: return error.message
def late():
    import js`,
    "unix.py": "import pwd, resource\nfrom grp import getgrgid\ndef ask(): return added_later",
    "probing/__init__.py": `found = []
try: import js; found += ["js"]
except ImportError: pass
try: from . import _unix; found += ["pwd"]
except ImportError: pass`,
    "probing/_unix.py": "import pwd",
    "misspelt.py": "import js, jss",
    "declares.py": `import ctypes as c, ctypes.util
class Point(c.Structure): _fields_ = [("x", c.c_int), ("name", c.c_char * 8)]
callback = c.cast(1234, c.CFUNCTYPE(c.c_int, c.POINTER(Point)))
c.pythonapi.PyCapsule_GetName.restype = c.c_char_p`,
    "logs.py": "import logging",
    "versioned.py": "from importlib import metadata\nversion = metadata.version('ordinary')",
    "ordinary-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: ordinary\nVersion: 1.0\n",
    "draws.py": "from random import Random\nfree, fixed, later = Random(), Random(1), Random()\nlater.seed(1)",
    "keeps_clock.py": "from time import time\nfrom datetime import datetime\nnow = datetime.now",
    "notes_time.py": "import datetime\nyear = datetime.datetime.now().year",
    "xlsxwriter.py": "import datetime\ndef stamp(): return datetime.datetime.now(datetime.UTC)",
    "setup.py": "import builtins\nbuiltins.abs = None",
  }),
];
const { value, failure } = sandboxWith({ packages });
const timed = sandboxWith({ packages, clock: true });

describe("a package that takes an absent module for granted", () => {
  test("loads, and finds no feature of a browser", async () => {
    expect(await value("import browser, unix\nbrowser.has_window, browser.request()")).toEqual([
      false,
      "this sandbox has no network, browser or JavaScript, so js.XMLHttpRequest cannot be used",
    ]);
  });

  test.each([
    ["browser.fetch('/')", /^OSError: this sandbox has no network, browser or JavaScript, so js.fetch/],
    ["browser.pyodide.http.pyfetch", /JsException: .* so pyodide.http.pyfetch cannot be used/],
    ["unix.pwd.getpwuid(0)", /^AttributeError: this sandbox has no module pwd, so pwd.getpwuid/],
    ["unix.getgrgid(0)", /^OSError: this sandbox has no module grp/],
    ["browser.late()", /^ModuleNotFoundError: No module named 'js'/],
    ["import js", /^ModuleNotFoundError: No module named 'js'/],
    ["import misspelt", /^ModuleNotFoundError: No module named 'jss'/],
  ])("fails at %s", async (code, error) => {
    expect(await failure(`import browser, unix\n${code}`)).toMatch(error);
  });

  test("still sees the session's builtins, as host functions are", async () => {
    expect(await value("import builtins, unix\nbuiltins.added_later = 1\nunix.ask()")).toBe(1);
  });

  test("does not mislead one that probes for it", async () => {
    expect(await value("import browser, probing, sys\nprobing.found, 'pyodide' in sys.modules")).toEqual([[], false]);
  });
});

describe("ctypes", () => {
  test("declares types, and holds simple values as C does", async () => {
    const code = `from declares import c
[c.sizeof(c.c_long), c.sizeof(c.c_double * 3), c.c_int8(200).value, c.c_uint16(-1).value, c.c_float(0.1).value,
 c.c_void_p().value, repr(c.c_char_p(b"a")), c.util.find_library("c")]`;
    expect(await value(code)).toEqual([4, 24, -56, 65_535, Math.fround(0.1), null, "c_char_p(b'a')", null]);
  });

  test.each([
    "c.CDLL('libc.so.6')",
    "c.CDLL(None).getpid()",
    "c.pythonapi.Py_GetVersion()",
    "callback(None)",
    "c.string_at(1024, 1)",
    "c.memmove(1024, b'a', 1)",
    "c.c_int.from_address(1024)",
    "c.c_char_p(1024)",
    "c.cast(1024, c.POINTER(c.c_int))[0]",
    "c.cast(1024, c.py_object)",
    "Point()",
  ])("refuses %s", async (call) => {
    expect(await failure(`from declares import *\n${call}`)).toMatch(/^OSError: ctypes cannot/);
  });
});

test("webbrowser finds no browser", async () => {
  expect(await value("import webbrowser\nwebbrowser.open('page.html')")).toBe(false);
  expect(await failure("import webbrowser\nwebbrowser.get()")).toBe("webbrowser.Error: this sandbox has no browser");
});

describe("a package's base", () => {
  test("holds packages that log or look up their version, and no stray script", async () => {
    const code = "import sys\n{'logs', 'notes_time', 'setup', 'versioned'} & set(sys.modules), abs(-1)";
    expect(await value(code)).toEqual([["logs", "versioned"], 1]);
  });

  test("starts the log's clock with the session", async () => {
    const code = "import logging\n0 <= logging.makeLogRecord({}).relativeCreated < 60_000";
    expect([await value(code), await timed.value(code)]).toEqual([true, true]);
  });

  test("gives each session its own random numbers, unless the package chose a seed", async () => {
    const draw = async () =>
      (await value("from draws import *\nfree.random(), fixed.random(), later.random()")) as number[];
    const [[first, ...seeded], [second]] = [await draw(), await draw()];
    expect(first).not.toBe(second);
    expect(seeded).toEqual([0.13436424411240122, 0.13436424411240122]);
  });
});

describe("the clock", () => {
  test.each(["keeps_clock.time() > 1e9", "keeps_clock.now().year > 2000", "datetime.datetime.utcnow().year > 2000"])(
    "must be granted for %s",
    async (reading) => {
      const code = `import datetime, keeps_clock\n${reading}`;
      expect(await failure(code)).toMatch(/^OSError: this sandbox has no clock/);
      expect(await timed.value(code)).toBe(true);
    },
  );

  test.each(["import notes_time\nnotes_time.year", "import xlsxwriter\nxlsxwriter.stamp().year"])(
    "is not needed for a mere stamp: %j",
    async (code) => {
      expect(await value(code)).toBe(2000);
      expect(await timed.value(code)).toBeGreaterThan(2000);
    },
  );
});

test("a connection fails with the reason", async () => {
  const code = "import socket\nsocket.create_connection(('localhost', 1))";
  expect(await failure(code)).toBe("socket.gaierror: [Errno -4] this sandbox has no network");
});
