import { expect, test } from "vitest";
import { sandboxWith } from "../sandbox/harness.js";
import { tool } from "../support/agents.js";

const functions = [tool("broken", () => Promise.reject(new Error("no luck")))];
const javascript = sandboxWith({ engine: "quickjs", functions });

test.each([
  ["const o = {}\n\no.a.b", "TypeError: cannot read property 'b' of undefined", 3],
  [
    "type A = {\n  a: 1\n}\nconst o: A = null!\nconst n: number = o.a",
    "TypeError: cannot read property 'a' of null",
    5,
  ],
  ["import {\n  join,\n} from 'path'\nthrow new RangeError('no')", "RangeError: no", 4],
  ["parseInt(1)\nconst { a } = undefined", "TypeError: Cannot convert undefined or null to object", 2],
  ["parseInt(1)\nfor (const n of 5) {}", "TypeError: value is not iterable", 2],
  ["const o = { a: 1 }\no\n  .a\n  .b\n  .c", "TypeError: cannot read property 'c' of undefined", 5],
  ["const o = {}\no\n  .a\n  [0]", "TypeError: cannot read property '0' of undefined", 4],
  ["const a = [1]\n  .find((n) => !n)\n  .at(0)", "TypeError: cannot read property 'at' of undefined", 3],
  ["const a = {\n  b: parseInt(1),\n  c: [][0].d,\n}", "TypeError: cannot read property 'd' of undefined", 3],
  ["parseInt(1)\nconst a = [...5]", "TypeError: value is not iterable", 2],
  ["parseInt(1)\nif (null.a) {}", "TypeError: cannot read property 'a' of null", 2],
  ["parseInt(1)\nclass A extends 5 {}", "TypeError: parent class must be constructor", 2],
  ["await null\nawait broken()", "HostFunctionError: no luck", 2],
  ["1\nbroken()\n2", "HostFunctionError: no luck", 2],
  ["1\nPromise.reject(new Error('unhandled'))\n2", "Error: unhandled", 2],
  ["1\nawait (await import('fs/promises')).readFile('/a')", "Error: ENOENT: no such file or directory, open '/a'", 2],
  ["1\nconst a = ;", "SyntaxError: Unexpected token", 2],
  ["const a: number = 1\n\nconst b = )", "SyntaxError: Unexpected token", 3],
  ["let a\nlet a", "SyntaxError: Identifier 'a' has already been declared", 2],
])("%j fails with its own line", async (code, message, line) => {
  expect(await javascript.run(code)).toMatchObject({
    status: "failed",
    stderr: `${message}\n    at <call 1>:${line}: ${code.split("\n")[line - 1]?.trim()}\n`,
  });
});

test.each(["null.x", "this.a.x"])("a function that returns %s fails on that line", async (value) => {
  const { stderr } = await javascript.run(`function e() {\nreturn ${value} }\ne()`);
  expect(stderr).toContain("at e (<call 1>:2)");
});

test.each([
  ["console.log(1)\nnamespace U { export const r = 1 }", "A namespace that holds code is"],
  ["namespace A.B { type T = 1\nexport module C { console.log(1) } }", "A namespace that holds code is"],
  ["const a: number = 1\nexport namespace U // note\n{ export enum E { a } }", "A namespace that holds code is"],
  ["class A {\n@logged m() {} }", "Decorators are"],
  ["enum E { a }\nconst n: number = 1; @sealed class A {}", "Decorators are"],
  ["class A {\naccessor x = 1 }", "The accessor keyword is"],
  ["class A { y: number\nprivate accessor x: number }", "The accessor keyword is"],
])("%j is refused as unsupported", async (code, subject) => {
  expect(await javascript.run(code)).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(`^SyntaxError: ${subject} not supported.*\n    at <call 1>:2:`),
  });
});

test("a function of an earlier call is shown with that call's source", async () => {
  const session = sandboxWith({ engine: "quickjs", mode: "repl" });
  await session.value("function total(order: Order): number {\n  return order.lines.length\n}");
  expect((await session.run("\ntotal({})")).stderr).toBe(
    "TypeError: cannot read property 'length' of undefined\n" +
      "    at total (<call 1>:2): return order.lines.length\n    at <call 2>:2: total({})\n",
  );
});

test.each([
  ["throw { code: 1 }", "Uncaught { code: 1 }"],
  ["setTimeout(() => { throw new Error('late') })", "Error: late"],
  ["throw new Error('outer', { cause: new Error('inner') })", "[cause]: Error: inner"],
  ["throw Object.assign(new Error('no'), { name: 'Mine', code: 3 })", "Mine: no { code: 3 }\n    at <call 1>:1"],
  ["await Promise.any([Promise.reject(7)])", "[errors]: [ 7 ]"],
  ["'use strict'\nconst { a } = { a: 1 }\nb = a", "ReferenceError: b is not defined"],
  ["await new Promise(() => {})", "awaits a promise that nothing can settle"],
  ["const f = () => f()\nf()", "RangeError: Maximum call stack size exceeded"],
  ["const f = async () => f()\nawait f()", "RangeError: Maximum call stack size exceeded"],
  ["require('fs')", "Use import, or await import(). The modules are: node:fs/promises, node:fs, node:path"],
  ["fetch('/')", "There is no network."],
  ["Buffer.from('a')", "Use Uint8Array"],
  ["import cp from 'node:child_process'", "Cannot find module 'node:child_process'. The modules are: node:fs/promises"],
  ["await import('lodash')", "Cannot find module 'lodash'."],
  ["import fs from 'fs'; fs.readFile('a')", "node:fs has no member 'readFile'. It has: readFileSync"],
  ["crypto.createHash('md5')", "node:crypto has no member 'createHash'. It has: "],
  ["import { watch } from 'fs'", "'fs' has no export 'watch'. It has: readFileSync"],
])("%j says what went wrong", async (code, words) => {
  expect(await javascript.run(code)).toMatchObject({ status: "failed", stderr: expect.stringContaining(words) });
});

test("a rejection that is handled later in the call is no error", async () => {
  expect(
    await javascript.value("const p = broken()\nawait new Promise((go) => setTimeout(go, 30))\np.catch(() => 1)"),
  ).toBe(1);
});

test("recursion goes 3,000 deep", async () => {
  expect(await javascript.value("const f = (n) => (n ? 1 + f(n - 1) : 0)\nf(3000)")).toBe(3000);
});
