import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import type { CApi } from "../../runtime/sandbox/engines/pyodide/realm/c-api.js";
import { reasonToDeny } from "../../runtime/sandbox/engines/pyodide/realm/denied-symbols.js";
import { descriptorImports } from "../../runtime/sandbox/engines/pyodide/realm/descriptor-imports.js";
import { libraryImports } from "../../runtime/sandbox/engines/pyodide/realm/library-imports.js";
import { Loader } from "../../runtime/sandbox/engines/pyodide/realm/loader.js";
import { mapImports } from "../../runtime/sandbox/engines/pyodide/realm/map-imports.js";
import { pathImports } from "../../runtime/sandbox/engines/pyodide/realm/path-imports.js";
import { processImports } from "../../runtime/sandbox/engines/pyodide/realm/process-imports.js";
import { timeImports } from "../../runtime/sandbox/engines/pyodide/realm/time-imports.js";
import { AddressSpace } from "../../runtime/sandbox/engines/wasm/realm/address-space.js";
import type { Host } from "../../runtime/sandbox/engines/wasm/realm/host.js";
import { folderWith, sandboxWith } from "../sandbox/harness.js";
import {
  ADD,
  call,
  callAddress,
  constant,
  DROP,
  EQUAL,
  global,
  LOAD,
  reporting,
  STORE,
  sideModule,
} from "../sandbox/side-module.js";
import { wheelWith } from "../sandbox/zipped-wheel.js";

beforeAll(() => void vi.stubEnv("ADK_GEN_CACHE_DIR", folderWith()));
afterAll(() => void vi.unstubAllEnvs());

const memory = new WebAssembly.Memory({ initial: 1 });
const bytes = Buffer.from(memory.buffer);
const space = new AddressSpace(
  () => ({ memory, strlen: (at: number) => bytes.indexOf(0, at) - at }) as unknown as CApi,
);
const extra = libraryImports(space, {} as Host);

const stockSource = readFileSync("node_modules/pyodide/pyodide.asm.mjs", "utf8");
const entries = /wasmImports=\{(.*?)\}/.exec(stockSource)[1].split(",");
/** The names of stock Pyodide's JavaScript functions, by their symbols. It adds `open64` as it starts. */
const offered = new Map([...entries, "open64"].map((entry) => [entry.split(":")[0], entry.split(":").at(-1)]));

describe("the JavaScript functions that stock Pyodide offers a library", () => {
  test("are each either provided or denied", () => {
    const tables = [pathImports, descriptorImports, mapImports, timeImports, processImports].map((make) =>
      make(space, {} as Host),
    );
    const provided = new Set([...tables, new Loader(space, new Map()).imports, extra].flatMap(Object.keys));
    expect(offered.size).toBe(1371);
    expect([...offered.keys()].filter((name) => provided.has(name) === (reasonToDeny(name) !== undefined))).toEqual([]);
    expect(Object.keys(extra).filter((name) => !offered.has(name))).toEqual([]);
  });

  test("have Pyodide's signatures where they are provided", () => {
    const stock = new Map(Array.from(stockSource.matchAll(/([\w$]+)\.sig="(\w+)"/g), ([, name, type]) => [name, type]));
    const differing = Object.entries(extra).filter(
      ([name, [signature]]) => signature !== (stock.get(offered.get(name))?.replaceAll("p", "i") ?? signature),
    );
    expect(differing).toEqual([]);
  });

  test.each([
    ["2024-02-29 13:05:09!", "%F %T", [9, 5, 13, 29, 1, 124, 4, 59], "!"],
    ["thu, 1 January 70 12:30 AM", "%a, %e %B %y %I:%M %p", [0, 30, 0, 1, 0, 70, 4, 0], ""],
    ["2023 365%", "%Y %j%%", [0, 0, 0, 31, 11, 123, 0, 364], ""],
    ["2023 01 Mon", "%Y %W %a", [0, 0, 0, 2, 0, 123, 1, 1], ""],
    ["2023-13", "%Y-%m", [0, 0, 0, 0, 0, 0, 0, 0], undefined],
  ])("strptime reads %j by %j", (text, format, fields, rest) => {
    bytes.fill(0).write(text, 100);
    bytes.write(format, 200);
    const end = (extra.strptime[1] as (...args: number[]) => number)(100, 200, 0);
    expect([[...new Int32Array(memory.buffer, 0, 8)], end ? space.path(end) : undefined]).toEqual([fields, rest]);
  });

  test("asctime writes C's form", () => {
    space.setWords(0, 9, 5, 13, 1, 1, 124, 4);
    expect(space.path((extra.__asctime_r[1] as (...args: number[]) => number)(0, 100))).toBe(
      "Thu Feb  1 13:05:09 2024\n",
    );
  });
});

describe("a library", () => {
  const answering = (value: number) => sideModule({ functions: { answer: constant(value) } });
  const asking = { imports: { answer: "i" }, needed: ["libanswer.so"] };
  const exported = WebAssembly.Module.exports(
    new WebAssembly.Module(readFileSync("node_modules/pyodide/pyodide.asm.wasm")),
  ).flatMap(({ name, kind }) => (kind === "function" ? [name] : []));
  const wheel = wheelWith("linked", {
    "_everything.so": reporting("_everything", [constant(7)], {
      addresses: [...offered.keys(), ...exported].map((name) => `GOT.func.${name}`),
    }),
    "_names.so": reporting("_names", [constant(7)], { imports: { glFlush: "v", unheard_of: "v" } }),
    "_draws.so": reporting("_draws", [call(1), constant(7)], { imports: { glFlush: "v" } }),
    "_points.so": reporting("_points", [global(2), callAddress(2), constant(7)], {
      imports: { glFinish: "v" },
      addresses: ["GOT.func.glFlush"],
    }),
    "_exits.so": reporting("_exits", [constant(9), global(2), callAddress(1), constant(7)], {
      addresses: ["GOT.func.exit"],
    }),
    "_prints.so": reporting("_prints", [global(0), constant(0x6968), STORE, global(0), call(1), constant(7)], {
      imports: { emscripten_out: "vi" },
    }),
    "_weak.so": reporting("_weak", [global(2), global(3), ADD], {
      addresses: ["GOT.func.unheard_of", "GOT.func.glFlush"],
      weak: ["unheard_of", "glFlush"],
    }),
    "_undefined.so": reporting("_undefined", [constant(7)], { addresses: ["GOT.mem.unheard_of"] }),
    "_lacks.so": reporting("_lacks", [constant(7)], { needed: ["libabsent.so"] }),
    "a.libs/libanswer.so": answering(1),
    "b.libs/libanswer.so": answering(2),
    "b/_vendors.so": reporting("_vendors", [call(1)], { ...asking, runtimePaths: ["$ORIGIN/../b.libs"] }),
    "_searches.so": reporting("_searches", [call(1)], asking),
    "_zipped.so": reporting("_zipped", [call(1)], { imports: { count: "i" }, needed: ["libcount.so"] }),
    "_stranger.so": reporting("_stranger", [call(1)], { imports: { count: "i" } }),
    "_variable.so": reporting("_variable", [global(2), LOAD], { addresses: ["GOT.mem.total"] }),
    "_shares.so": reporting("_shares", [global(2), LOAD], {
      addresses: ["GOT.mem.total"],
      variable: "total",
      needed: ["libcount.so"],
    }),
    "_compares.so": reporting("_compares", [global(2), call(1), EQUAL], {
      imports: { address_of_count: "i" },
      addresses: ["GOT.func.count"],
      functions: { count: constant(0) },
      needed: ["libcount.so"],
    }),
  });
  const counter = sideModule({
    addresses: ["GOT.func.count"],
    variable: "total",
    functions: {
      __wasm_call_ctors: [global(0), global(0), LOAD, constant(5), ADD, STORE, constant(0)].flat(),
      count: [global(0), LOAD].flat(),
      address_of_count: global(2),
    },
  });
  const zipped = { ...wheelWith("libcount", { "libcount.so": counter }), file: "libcount-1.0.zip" };
  const { run, failure, value } = sandboxWith({ packages: [wheel, zipped] });

  test.each([
    ["may take the address of any function that stock Pyodide offers", "_everything", "code 7."],
    ["loads though it names a denied or an unknown function", "_names", "code 7."],
    ["is stopped when it calls a denied function", "_draws", "glFlush, which the sandbox does not provide, because"],
    ["is stopped when it calls one by its address", "_points", "glFlush, which the sandbox does not provide"],
    ["calls a provided function by its address", "_exits", "code 9."],
    ["finds a weak symbol null when it is absent or denied", "_weak", "code 0."],
    ["fails to import when an address is undefined", "_undefined", "undefined symbol unheard_of"],
    ["fails to import when a library is missing", "_lacks", "it needs libabsent.so"],
    ["finds its own vendored library by its runtime path", "b._vendors", "code 2."],
    ["finds a library by name when it has no runtime path", "_searches", "code 1."],
    ["finds a shared library of the distribution, constructed once", "_zipped", "code 5."],
    ["calls a library that it does not say it needs", "_stranger", "code 5."],
    ["reads a variable of a library that it does not say it needs", "_variable", "code 5."],
    ["shares a variable that it defines too with the library that it needs", "_shares", "code 5."],
    ["has the same address for a function as the library that it needs", "_compares", "code 1."],
  ])("%s", async (_, name, expected) => {
    expect(await failure(`import ${name}`)).toContain(expected);
  });

  test("prints to the call's output", async () => {
    expect((await run("import _prints")).stdout).toBe("hi\n");
  });

  test("of the distribution is no module", async () => {
    expect(await value("import importlib.util; importlib.util.find_spec('libcount')")).toBe(null);
  });
});

test("a library's file takes no memory once it is loaded", async () => {
  const large = Buffer.concat([sideModule({}), Uint8Array.of(0, 0x80, 0x80, 0x80, 2), Buffer.alloc(2 ** 22)]);
  const files = Object.fromEntries([..."abcdef"].map((name) => [`_${name}.so`, large]));
  const { value } = sandboxWith({ packages: [wheelWith("large", files)], limits: { memoryBytes: 12 * 2 ** 20 } });
  const code = `for name in "abcdef":
    try: __import__("_" + name)
    except ImportError as error: last = str(error)
last, len(bytes(6 * 2**20))`;
  expect(await value(code)).toEqual([expect.stringContaining("PyInit__f"), 6 * 2 ** 20]);
});

describe("nothing passes from one session to the next", () => {
  const mutable = [1, 0x7f, 1, ...constant(0), 0x0b];
  const passive = { 11: [1, 1, 1, 9], 12: [1] };
  test.each([
    ["memory", [global(0), LOAD, global(0), constant(1), STORE], {}],
    ["a private global", [global(2), constant(1), [0x24, 2]], { sections: { 6: mutable } }],
    ["an imported address", [global(2), constant(1), [0x24, 2]], { addresses: ["GOT.mem.none"], weak: ["none"] }],
    [
      "the interpreter's globals",
      [call(1), constant(1), call(2)],
      { imports: { getTempRet0: "i", setTempRet0: "vi" } },
    ],
    [
      "the interpreter's stack limits",
      [call(1), constant(16), EQUAL, constant(32), constant(16), call(2)],
      { imports: { emscripten_stack_get_end: "i", emscripten_stack_set_limits: "vii" } },
    ],
    ["the table", [global(1), [0x25, 0, 0xd1, 0x45], global(1), [0xd2, 1, 0x26, 0]], {}],
    [
      "a dropped segment",
      [global(0), constant(0), constant(1), [0xfc, 8, 0, 0, 0xfc, 9, 0], constant(0)],
      { sections: passive },
    ],
  ])("through %s", async (_, code, parts) => {
    const packages = [wheelWith("keeps", { "_keeps.so": reporting("_keeps", code, parts) })];
    const { failure } = sandboxWith({ packages });
    for (let round = 0; round < 3; round++) expect(await failure("import _keeps")).toContain("exited with code 0.");
  });

  test("through a global, when one REPL session takes another's place", async () => {
    const counts = [global(2), constant(1), ADD, [0x24, 2], global(2), call(0), DROP, constant(0)].flat();
    const functions = { PyInit__counts: counts };
    const library = sideModule({ imports: { PyErr_SetInterruptEx: "ii" }, functions, sections: { 6: mutable } });
    const { value } = sandboxWith({ mode: "repl", packages: [wheelWith("counts", { "_counts.so": library })] });
    const code = `import signal
seen = []
for number in (1, 2, 3): signal.signal(number, lambda number, _: seen.append(number))
try: import _counts
except SystemError: pass
seen`;
    for (const sessionId of "abc") expect(await value(code, { sessionId })).toEqual([1]);
  });
});
