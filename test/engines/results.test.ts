import { describe, expect, test } from "vitest";
import { sandboxWith } from "./harness.js";

const python = sandboxWith({ clock: true });

describe("the last expression", () => {
  test.each([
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
  ])("%j becomes JSON", async (code, expected) => {
    expect(await python.value(code)).toEqual(expected);
  });

  test.each([
    ["a = []\na.append(a)\na", "contains itself"],
    ["'x' * 2_000_000", "larger than the limit"],
    ["range(10**12)", "larger than the limit"],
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
      "import sys\nprint('a\\nb')\nprint('é', end='')\nsys.stderr.write('e')",
    );
    expect([stdout, stderr]).toEqual(["a\nb\né", "e"]);
    expect((await python.run("print(1, file=open('/dev/stdout', 'w'))")).stdout).toBe("1\n");
  });

  test("the cap falls between characters", async () => {
    const result = await sandboxWith({ limits: { outputBytes: 5 } }).run("print('ééééé')");
    expect(result).toMatchObject({ stdout: "éé", stdoutTruncated: true, stderrTruncated: false });
  });

  test("a traceback shows the user's lines and none of the sandbox's", async () => {
    const { stderr } = await python.run("import time\ndef f():\n    time.sleep(-1)\nf()");
    expect(stderr.match(/File .*/g)).toEqual(['File "<call 1>", line 4, in <module>', 'File "<call 1>", line 3, in f']);
    expect(stderr).toContain("time.sleep(-1)");
  });

  test("a syntax error runs nothing", async () => {
    const result = await python.run("print(1)\n(yield)");
    expect(result).toMatchObject({ status: "failed", stdout: "", stderr: expect.stringContaining("SyntaxError") });
  });

  test("exit() is an ordinary ending", async () => {
    expect(await python.run("print(1)\nexit()")).toMatchObject({ status: "success", stdout: "1\n" });
    expect(await python.failure("exit(3)")).toBe("SystemExit: 3");
  });
});

test("input is bound as data", async () => {
  const input = { text: "'\n\\".repeat(5000), nothing: null };
  expect((await python.run("input", { input })).output).toEqual(input);
});

test("os.environ holds only the grants", async () => {
  expect(await sandboxWith({ env: { A: "é" } }).value("import os\ndict(os.environ)")).toEqual({ A: "é" });
});

test("a granted clock tells the time, in UTC", async () => {
  const code = "import time, datetime\ndatetime.date.today()\n[time.time(), time.timezone]";
  expect(await python.value(code)).toEqual([expect.closeTo(Date.now() / 1000, -2), 0]);
});
