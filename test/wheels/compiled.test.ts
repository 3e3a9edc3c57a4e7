import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { unpackWheels } from "../../packaging/install/unpack.js";
import { sha256Of } from "../../packaging/install/wheel-cache.js";
import { pyodideBuild } from "../../runtime/sandbox/engines/pyodide/build.js";
import { Interpreter } from "../../runtime/sandbox/engines/pyodide/realm/interpreter.js";
import { planLinking } from "../../runtime/sandbox/engines/pyodide/worker/side-modules.js";
import type { Host } from "../../runtime/sandbox/engines/wasm/realm/host.js";
import { type Base, CHUNK_BYTES } from "../../runtime/sandbox/engines/wasm/worker/base.js";
import { folderWith, sandboxWith } from "../sandbox/harness.js";
import { pinned } from "./pinned.js";

const packages = pinned("numpy", "contourpy", "msgpack", "pydantic-core", "typing-extensions");
const { value, failure } = sandboxWith({ packages });

test("extensions in C, C++, Cython and Rust compute", async () => {
  const code = `import msgpack, numpy as np, pydantic_core
[np.linalg.solve([[2, 0], [0, 4]], [2, 2]), np.fft.fft([1, 2]).real, np.sort([3, 1, 2]),
 msgpack.Packer.__module__, msgpack.unpackb(msgpack.packb({"a": 1})), pydantic_core.from_json("[true]")]`;
  expect(await value(code)).toEqual([[1, 0.5], [3, -1], [1, 2, 3], "msgpack._cmsgpack", { a: 1 }, [true]]);
});

test("an extension's error is a Python exception", async () => {
  expect(await failure("import numpy as np; np.arange(3).reshape(2, 2)")).toContain("ValueError: cannot reshape array");
});

test.each([
  ["np.int64(1)", 1],
  ["np.uint64(2**64 - 1)", "18446744073709551615"],
  ["np.float32(0.5), np.bool_(True), np.float64('nan')", [0.5, true, "NaN"]],
  [
    "{np.int8(1): np.arange(4).reshape(2, 2)}",
    {
      1: [
        [0, 1],
        [2, 3],
      ],
    },
  ],
  ["np.array(['2024-01-02'], 'datetime64[ns]')", ["2024-01-02T00:00:00.000000000"]],
  ["np.timedelta64(3, 'ns')", "3 nanoseconds"],
])("NumPy's %s keeps its value in the output", async (expression, expected) => {
  expect(await value(`import numpy as np\n${expression}`)).toEqual(expected);
});

test.each(["now", "today"])("NumPy's datetime64(%j) needs the clock", async (word) => {
  const code = `import numpy as np\nnp.datetime64("${word}") > np.datetime64("2025")`;
  expect(await failure(code)).toMatch(/^OSError: this sandbox has no clock/);
  expect(await sandboxWith({ packages, clock: true }).value(code)).toBe(true);
});

test("NumPy's random numbers differ between calls, unless they are seeded", async () => {
  const draw = "import numpy as np; np.random.rand()";
  expect(await value(draw)).not.toBe(await value(draw));
  expect(await value("import numpy as np; np.random.seed(0); np.random.rand()")).toBe(0.5488135039273248);
});

test("a library that a session loaded still works after a rollback onto another worker", async () => {
  const repl = sandboxWith({ packages, mode: "repl" });
  await repl.value("import numpy as np; rng = np.random.default_rng(1); rng.random()");
  expect((await repl.run("rng.random()\nwhile True: pass", { timeout_secs: 1 })).status).toBe("timeout");
  expect(await repl.value("rng.random() == np.random.default_rng(1).random(2)[1]")).toBe(true);
});

test("C++ throws and catches its exceptions, and goes on working", async () => {
  const code = `import contourpy
generator = contourpy.contour_generator(z=[[0, 1], [1, 2]])
try: generator.filled(2, 1)
except ValueError as error: message = str(error)
message, sorted(generator.lines(0.5)[0].tolist())`;
  const points = [
    [0, 0.5],
    [0.5, 0],
  ];
  expect(await value(code)).toEqual([expect.stringContaining("upper_level must be larger"), points]);
});

test("what a call sets in a library is gone in the next", async () => {
  const code = `import numpy as np
before = np._core.multiarray._set_madvise_hugepage(True), np.getbufsize()
np.setbufsize(16)
before`;
  const first = await value(code.replace("True", "False"));
  expect([await value(code), await value(code.replace("True", "False")), await value(code)]).toEqual([
    first,
    first,
    first,
  ]);
});

test("threadpoolctl, through which scikit-learn limits threads, finds none", async () => {
  const code =
    "import threadpoolctl\nwith threadpoolctl.threadpool_limits(1): found = threadpoolctl.threadpool_info()\nfound";
  const result = await sandboxWith({ packages: pinned("threadpoolctl") }).run(code);
  expect(result).toMatchObject({ status: "success", output: [], stderr: "" });
});

describe("the linking of real libraries", () => {
  const folder = folderWith();
  const python = readFileSync(join(pyodideBuild().base.program, "python.wasm"));
  const planOn = (manifest: object) =>
    planLinking(folder, { manifest, chunks: Array(2 ** 25 / CHUNK_BYTES) } as unknown as Base, python);
  beforeAll(async () => {
    const files = await unpackWheels(packages, join(folder, "site"), new AbortController().signal);
    writeFileSync(join(folder, "libraries.json"), JSON.stringify(files.filter((file) => file.endsWith(".so"))));
  });

  test("needs no new instance between sessions", () => {
    expect(planOn({ sharesAddresses: true })).toMatchObject({ keepsState: false, refused: new Map() });
  });

  test("gives the addresses of release 0.1.0 on one of its bases, which its stored images hold", () => {
    const plan = planOn({});
    new Interpreter(new WebAssembly.Module(python), {} as Host, plan);
    const addresses = JSON.stringify([plan.modules.map(({ memoryBase }) => memoryBase), [...plan.slots]]);
    expect(sha256Of(Buffer.from(addresses))).toBe("859fb88334c3c03a4f009c22d112f36d30bf410cdde3a662b1620e2407fe4846");
  });
});
