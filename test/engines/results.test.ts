import { describe, expect, test } from "vitest";
import { either, IS_PYTHON, sandboxWith } from "./harness.js";

const python = sandboxWith({ clock: true });

describe("the last expression", () => {
  test.each(
    either(
      [
        ["x = 1", null],
        ["{'a': None}", { a: null }],
        ["(1, {3, 2}, range(2))", [1, [2, 3], [0, 1]]],
        ["b'hi'", { base64: "aGk=" }],
        ["import datetime\ndatetime.date(2020, 1, 2)", "2020-01-02"],
        ["import decimal\ndecimal.Decimal('0.10')", "0.10"],
        ["import dataclasses\n@dataclasses.dataclass\nclass P: x: int\nP(1)", { x: 1 }],
        ["[float('nan'), float('-inf')]", ["NaN", "-Infinity"]],
        ["[2**53 - 1, 2**64]", [2 ** 53 - 1, "18446744073709551616"]],
        ["{1: 'a', None: 'b'}", { 1: "a", null: "b" }],
        [
          "{1: 'a', '1': 'b'}",
          [
            [1, "a"],
            ["1", "b"],
          ],
        ],
        ["{(1, 2): 3}", [[[1, 2], 3]]],
        ["class Scalar:\n  def tolist(self): return 1\nScalar()", 1],
        ["class Series:\n  def tolist(self): return [2]\n  def items(self): return [('a', 2)]\nSeries()", { a: 2 }],
        ["1j", "1j"],
        ["'\\ud800é'", "\ud800é"],
      ],
      [
        ["const x = 1", null],
        ["({ a: null, b: undefined })", { a: null }],
        ["[undefined, new Set([3, 2]), [5, 6].keys(), Float32Array.of(1)]", [null, [3, 2], [0, 1], [1]]],
        ["new TextEncoder().encode('hi')", { base64: "aGk=" }],
        ["[new Date(0), new Date(NaN)]", ["1970-01-01T00:00:00.000Z", null]],
        ["class P { x = 1 }\nnew P()", { x: 1 }],
        ["[NaN, -Infinity]", ["NaN", "-Infinity"]],
        ["[2n ** 53n - 1n, 2n ** 64n]", [2 ** 53 - 1, "18446744073709551616"]],
        ["new Map([[1, 'a'], [null, 'b']])", { 1: "a", null: "b" }],
        [
          "new Map([[1, 'a'], ['1', 'b']])",
          [
            [1, "a"],
            ["1", "b"],
          ],
        ],
        ["new Map([[[1, 2], 3]])", [[[1, 2], 3]]],
        ["({ toJSON: () => 1 })", 1],
        ["Object.assign(new RangeError('no'), { code: 1 })", { name: "RangeError", message: "no", code: 1 }],
        [
          "[/a/g, Math.max, Symbol('s'), Promise.resolve(), (function* () {})()]",
          ["/a/g", "[Function: max]", "Symbol(s)", "Promise {}", "Generator {}"],
        ],
        ["'\\ud800é'", "\ud800é"],
      ],
    ),
  )("%j becomes JSON", async (code, expected) => {
    expect(await python.value(code)).toEqual(expected);
  });

  test.runIf(IS_PYTHON).each([
    ["{2021: 9, 2019: 4}", '{"2021":9,"2019":4}'],
    ["[{'total': 1.0, '7': 'x'}]", '[{"total":1.0,"7":"x"}]'],
    ["{2019: 4, 2021: 9.0, 'é': 1}", undefined],
    [`{'b': '"2":"1":', 'a': 1}`, undefined],
  ])("%s has its text too, if an object would reorder it", async (code, text) => {
    expect((await python.run(code)).outputText).toBe(text);
  });

  test.each([
    [either("a = []\na.append(a)\na", "const a = []\na.push(a)\na"), "contains itself"],
    [either("'x' * 2_000_000", "'x'.repeat(2_000_000)"), "larger than the limit"],
    [either("range(10**12)", "new Array(10 ** 9)"), "larger than the limit"],
  ])("%j becomes null, with a notice", async (code, notice) => {
    expect(await python.run(code)).toMatchObject({
      status: "success",
      output: null,
      stderr: expect.stringContaining(notice),
    });
  });
});

describe("output", () => {
  test("printed text arrives byte for byte, an unfinished line included", async () => {
    const { stdout, stderr } = await python.run(
      either(
        "import sys\nprint('a\\nb')\nprint('é', end='')\nsys.stderr.write('e')",
        "console.log('a\\nb')\nprocess.stdout.write('é')\nprocess.stderr.write('e')",
      ),
    );
    expect([stdout, stderr]).toEqual(["a\nb\né", "e"]);
    expect(
      (await python.run(either("print(1, file=open('/dev/stdout', 'w'))", "fs.writeFileSync('/dev/stdout', '1\\n')")))
        .stdout,
    ).toBe("1\n");
  });

  test("the cap falls between characters", async () => {
    const result = await sandboxWith({ limits: { outputBytes: 5 } }).run(
      either("print('ééééé')", "console.log('ééééé')"),
    );
    expect(result).toMatchObject({ stdout: "éé", stdoutTruncated: true, stderrTruncated: false });
  });

  test("a traceback shows the user's lines and none of the sandbox's", async () => {
    const { stderr } = await python.run(
      either("import time\ndef f():\n    time.sleep(-1)\nf()", "\nfunction f() {\n    setTimeout(-1) }\nf()"),
    );
    expect(stderr.match(/File .*|at .*:\d+/g)).toEqual(
      either(
        ['File "<call 1>", line 4, in <module>', 'File "<call 1>", line 3, in f'],
        ["at f (<call 1>:3", "at <call 1>:4"],
      ),
    );
    expect(stderr).toContain(either("time.sleep(-1)", "setTimeout(-1)"));
  });

  test("a syntax error runs nothing", async () => {
    const result = await python.run(either("print(1)\n(yield)", "console.log(1)\nbreak"));
    expect(result).toMatchObject({ status: "failed", stdout: "", stderr: expect.stringContaining("SyntaxError") });
  });

  test("exit() is an ordinary ending", async () => {
    expect(await python.run(either("print(1)\nexit()", "console.log(1)\nprocess.exit()"))).toMatchObject({
      status: "success",
      stdout: "1\n",
    });
    expect(await python.failure(either("exit(3)", "process.exit(3)"))).toBe(
      either("SystemExit: 3", "The code called process.exit(3)."),
    );
  });
});

test("input is bound as data", async () => {
  const input = { text: "'\n\\".repeat(5000), nothing: null };
  expect((await python.run("input", { input })).output).toEqual(input);
});

test("the environment holds only the grants", async () => {
  expect(await sandboxWith({ env: { A: "é" } }).value(either("import os\ndict(os.environ)", "process.env"))).toEqual({
    A: "é",
  });
});

test("a granted clock tells the time, in UTC", async () => {
  const code = either(
    "import time, datetime\ndatetime.date.today()\n[time.time(), time.timezone]",
    "[Date.now() / 1000, new Date().getTimezoneOffset()]",
  );
  expect(await python.value(code)).toEqual([expect.closeTo(Date.now() / 1000, -2), 0]);
});
