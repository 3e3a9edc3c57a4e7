import { formatWithOptions } from "node:util";
import { describe, expect, test } from "vitest";
import { sandboxWith } from "../sandbox/harness.js";

const javascript = sandboxWith({ engine: "quickjs" });
const repl = () => sandboxWith({ engine: "quickjs", mode: "repl" });

describe("the output", () => {
  test.each([
    ["const a = await Promise.resolve(2)\na * 3 // six", 6],
    ["Promise.resolve(1).then((n) => n + 1)", 2],
    ["1\nconst later = 2", null],
    ["const all = []\nfor (const n of [1, 2]) all.push(n)", null],
    ["if (1 > 2) 'a'; else 'b'", "b"],
    ["try { JSON.parse('{') } catch (error) { error.name }", "SyntaxError"],
    ["const a = 1, b = 2\n{ a, b }", { a: 1, b: 2 }],
    ["const a: number = 1; { a, b: { c: 2 } };", { a: 1, b: { c: 2 } }],
    ["{ a: 1 } as const", { a: 1 }],
    ["const a = 1\n{ a } satisfies object;", { a: 1 }],
    ["const a = 1, b = 2\n{ a, b } // both", { a: 1, b: 2 }],
    ["const o = { n: 1, f() { return this.n } }\no\n  .n++\nreturn o\n  .f()", 2],
    ["let a =\n{ b: 1 }", null],
    ["function f()\n{ return 1 }", null],
    ["{ let a = 1; a }", 1],
    ["return 1\nmissing", 1],
    ["return;", null],
    ["return(1),Promise.resolve(2);", 2],
    ["for (const [n] of [[1], [2]]) if (n > 1) return n\n0", 2],
    ["if (false) return 1; else if (false) return\n3", 3],
    ["if (false) { return 1 } else { 4 }", 4],
    ["try { return 1 } catch { return 2 }", 1],
    ["try { return 1 } finally { return 2 }", 2],
    ["[1].map((n) => { return n + 1 })", [2]],
    ["export const a = 1\nexport function f() { return a }\nexport { a as b }\nexport default { n: f() }", { n: 1 }],
    ["let n = 0\nfor await (const k of (async function* () { yield 5 })()) n += k\nn", 5],
    [
      "class A { static #n = 1; static get() { return A.#n } }\n[A.get(), [3, 1].toSorted(), null?.a ?? 2]",
      [1, [1, 3], 2],
    ],
  ])("of %j is %j", async (code, output) => {
    expect(await javascript.value(code)).toEqual(output);
  });
});

describe("TypeScript", () => {
  test.each([
    ["interface P { n: number }\ntype Q = P[]\nconst q = [{ n: 1 }] as Q\nreturn q[0]!.n satisfies number", 1],
    ["enum Color { Red, Green }\nclass A<T> { constructor(private n: T) {} }\n[Color.Green, new A(2)]", [1, { n: 2 }]],
    ["import type { Stats } from 'node:fs'\nimport { type Dirent, existsSync } from 'fs'\nexistsSync('/tmp')", true],
    ["namespace A.B { export type T = 1; export namespace C { export interface I {} } }\nconst a: A.B.T = 1\na", 1],
    ["declare namespace A { const a: 1; namespace B { const b: 1 } }\n'namespace U { f() }'", "namespace U { f() }"],
    ["export enum A { x = 'x' }\nenum A { y = 'y' }\n{ enum A { z = 'z' } }\nA", { x: "x", y: "y" }],
    ["new Set<string>(['a'])", ["a"]],
  ])("runs without its types: %j", async (code, output) => {
    expect(await javascript.value(code)).toEqual(output);
  });

  test("is not seen in JavaScript that resembles it", async () => {
    expect(await javascript.value("const a = 1, b = 2, c = 0, type = 3;\n[a<b>(c), type, 'f<string>(x)']")).toEqual([
      true,
      3,
      "f<string>(x)",
    ]);
  });
});

describe("a REPL", () => {
  const DECLARATIONS = [
    "const x = N",
    "let [x] = [N]",
    "var x = N",
    "class x { static n = N }",
    "function x() { return N }",
  ];

  test("lets any kind of declaration replace any other, for earlier functions too", async () => {
    const session = repl();
    let n = 0;
    for (const first of DECLARATIONS) {
      await session.run("function read() { return typeof x == 'number' ? x : (x.n ?? x()) }", { reset: true });
      for (const declaration of DECLARATIONS.flatMap((second) => [first, second])) {
        await session.value(declaration.replace("N", String(++n)));
        expect(await session.value("read()"), declaration).toBe(n);
      }
    }
  });

  test.each(["enum F { x }", "var F = { x: 0 }"])("lets an enum replace %s", async (first) => {
    const session = repl();
    await session.value(first);
    expect(await session.value("enum F { y }\nF")).toEqual({ 0: "y", y: 0 });
  });

  test("keeps a constant constant, and an import for later", async () => {
    const session = repl();
    await session.value("import { join } from 'node:path'\nconst n: number = 1");
    expect(await session.failure("n = 2")).toBe("TypeError: 'n' is read-only");
    expect(await session.value("join('a', String(n))")).toBe("a/1");
  });

  test("keeps what a failed call did not come to replace", async () => {
    const session = repl();
    await session.value("const a = 1, b = 1");
    await session.failure("const a = 2\nconst b = missing, c = 2");
    expect(await session.value("[a, b, typeof c]")).toEqual([2, 1, "undefined"]);
  });

  test("goes on when the code takes the names of globals", async () => {
    const session = repl();
    await session.value("const Object = 1, Array = 2, Promise = 3, JSON = 4, input = 5; function Map() {}; var Error");
    expect(await session.run("console.log([input]); [Object]", { input: 6 })).toMatchObject({
      stdout: "[ 6 ]\n",
      output: [1],
    });
  });

  test("carries no timer or job of a failed call into the next", async () => {
    const session = repl();
    await session.failure("setTimeout(() => console.log('late'), 1)\nPromise.reject(1)\nmissing");
    expect(await session.run("await new Promise((go) => setTimeout(go, 9))")).toMatchObject({
      status: "success",
      stdout: "",
    });
  });
});

describe("timers", () => {
  test("run in order of their times, and the call waits for them", async () => {
    const code = `setTimeout(console.log, 60, "c"); setTimeout(console.log, 0, "b"); clearTimeout(setTimeout(console.log, 1, "x"))
      queueMicrotask(() => console.log("a"))`;
    expect((await javascript.run(code)).stdout).toBe("a\nb\nc\n");
  });

  test("an interval runs while the code waits, and is stopped with a notice when it ends", async () => {
    const code = "let n = 0\nawait new Promise((go) => setInterval(() => ++n == 3 && go(n), 1))";
    expect(await javascript.run(code)).toMatchObject({
      status: "success",
      output: 3,
      stderr: expect.stringContaining("An interval was stopped"),
    });
  });

  test("process.exit passes every catch", async () => {
    const code = "await null\ntry { process.exit(0) } catch { console.log('caught') }\nconsole.log('after')";
    expect(await javascript.run(code)).toMatchObject({ status: "success", stdout: "", stderr: "" });
  });
});

describe("console", () => {
  test.each([
    "'a', 1, -0, 2n, null, undefined, Symbol('s'), [1, 'b', [true]], { 'a-b': \"it's\\n\", c: {} }",
    "new Map([['a', { b: 1 }]]), new Set([1]), new Date(0), /a/g, Uint8Array.of(1, 2), []",
    "function f() {}, class A {}, async () => {}, new (class P { x = 1 })(), { get a() {} }",
    "new Promise(() => {}), [Promise.resolve({ a: 1 })], ((p) => (p.catch(() => {}), p))(Promise.reject(2))",
    "'%s is %d%% of %j', 'a', '5', { b: 1 }, 'more'",
    "{ first: 'x'.repeat(40), second: ['y'.repeat(40), { z: 'z'.repeat(40) }] }",
  ])("prints %s as Node does", async (values) => {
    const expected = formatWithOptions({}, ...new Function(`return [${values}]`)());
    expect((await javascript.run(`console.log(${values})`)).stdout).toBe(`${expected}\n`);
  });

  test("shows cycles, long arrays, groups and tables, and sends warnings to stderr", async () => {
    const { stdout, stderr } =
      await javascript.run(`const a = {}; a.a = a; console.warn(a); console.error(Array(101).fill(0))
      console.group("g"); console.table([{ n: 1 }]); console.groupEnd(); console.count()`);
    expect(stderr).toMatch(/^\{ a: \[Circular\] \}\n\[\n {2}0, 0, .*\.\.\. 1 more item\n\]\n$/s);
    expect(stdout).toBe(
      "g\n  ┌─────────┬───┐\n  │ (index) │ n │\n  ├─────────┼───┤\n  │ 0       │ 1 │\n  └─────────┴───┘\ndefault: 1\n",
    );
  });
});

test("the small globals of the web are there", async () => {
  const code = `[atob(btoa("a")), structuredClone(new Map([[1, [2]]])), new TextDecoder().decode(new TextEncoder().encode("é")),
    crypto.randomUUID(), performance.now() >= 0]`;
  const uuid = expect.stringMatching(/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  expect(await javascript.value(code)).toEqual(["a", { 1: [2] }, "é", uuid, true]);
});
