import { expect, test } from "vitest";
import { sandboxWith } from "../sandbox/harness.js";
import { pinned } from "./pinned.js";

const packages = pinned("numpy", "msgpack", "pydantic-core", "typing-extensions");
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
