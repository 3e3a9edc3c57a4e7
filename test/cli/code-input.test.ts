import { expect, test } from "vitest";
import { isComplete } from "../../cli/terminal/code-input.js";

test.each([
  ["x = 1", true],
  ['x = "a:"  # b: (', true],
  ['f = lambda: "a"', true],
  ["f = lambda: 0", true],
  ["if x:", false],
  ["if x:  # why", false],
  ["if x:\n  y = 1", false],
  ["if x:\n  y = 1\n", true],
  ["@cache", false],
  ["x = [1,", false],
  ["x = [1,\n2]", true],
  ["x = 1 + \\", false],
  ['x = """a', false],
  ["x = '''", false],
  [String.raw`x = """a\"""`, false],
  [`x = "" + '"""'`, true],
  ['x = """a\n(b"""', true],
])("at the Python prompt, whether %j is a whole statement is %s", (typed, whole) => {
  expect(isComplete(typed.split("\n"), "python")).toBe(whole);
});

test.each([
  ["const x = 1", true],
  ["x++", true],
  ["const x =", false],
  ["1 +", false],
  ["[1].map((x) =>", false],
  ["if (x) {", false],
  ["if (x) {\n  y = 1\n}", true],
  ['f("(")  // {', true],
  ["x = `a", false],
  ["x = `a\n(b`", true],
  ["/* (", false],
  ["/* (\n*/ 1", true],
  [String.raw`x = /[(/]\(/`, true],
  ["x = a / (b / 2", false],
])("at the JavaScript prompt, whether %j is a whole statement is %s", (typed, whole) => {
  expect(isComplete(typed.split("\n"), "javascript")).toBe(whole);
});
