import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { marksAddress, VOIDED_GLOBAL, WriteMarks } from "../../runtime/sandbox/engines/pyodide/realm/write-marks.js";
import { BinaryReader } from "../../runtime/sandbox/engines/pyodide/worker/binary-reader.js";
import { readOperands, readType } from "../../runtime/sandbox/engines/pyodide/worker/instructions.js";
import { unsigned } from "../../runtime/sandbox/engines/pyodide/worker/leb128.js";
import { SECTION } from "../../runtime/sandbox/engines/pyodide/worker/module-outline.js";
import { control, global, i32, local, memory } from "../../scripts/patch-python/code.js";
import { markWrites } from "../../scripts/patch-python/mark-writes.js";
import { EditedModule } from "../../scripts/patch-python/module.js";
import { sideModule } from "../sandbox/side-module.js";
import { escapedWrites } from "./in-process.js";

const MIB = 2 ** 20;
const [STACK_END, MEMORY_BYTES] = [1.25 * MIB, 1.5 * MIB];
const MARKS = marksAddress(STACK_END);

const ONES = { i: i32.const(-1), j: [0x42, 0x7f], f: [0x43, ...Array(4).fill(64)], d: [0x44, ...Array(8).fill(64)] };
const [DROP, SELECT, LOAD_BYTE, MULTIPLY] = [0x1a, 0x1b, 0x2d, 0x6c];
/** Each of WebAssembly's nine stores, with the type of its value. */
const STORES = [..."ijfdiijjj"].map((type, index) => ({ opcode: 0x36 + index, value: ONES[type] }));

/** A patched module whose functions each run one piece of code, with three parameters and two more locals. */
function patched(pieces: (readonly number[])[]) {
  const functions = Object.fromEntries(pieces.map((code, index) => [`f${index}`, code]));
  const module = new EditedModule(
    sideModule({ imports: { unused: "viii" }, functions, frame: { type: 1, locals: 2 } }),
  );
  markWrites(module, MARKS);
  const ram = new WebAssembly.Memory({ initial: MEMORY_BYTES / 2 ** 16 });
  const table = new WebAssembly.Table({ element: "anyfunc", initial: 0 });
  const env = { memory: ram, __indirect_function_table: table, __memory_base: 0, __table_base: 0, unused() {} };
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(module.bytes()), { env });
  const bytes = Buffer.from(ram.buffer).fill("pattern").fill(0, MARKS, STACK_END);
  const steps = pieces.map((_, index) => exports[`f${index}`] as (...args: number[]) => void);
  return { steps, bytes, marks: new WriteMarks(ram, STACK_END, exports[VOIDED_GLOBAL]) };
}

const zeroAt = (address: number) => [...i32.const(address), ...i32.const(0), ...i32.store8(0)];
const zeroThrough = (index: number, offset: number) => [...local.get(index), ...i32.const(0), ...i32.store8(offset)];
/** Enough stores through one local that it is marked when it is set, and they are not. */
const zerosThrough = (index: number, offset: number) => Array(8).fill(zeroThrough(index, offset)).flat();
const point = (index: number, address: number) => [...i32.const(address), ...local.set(index)];
const FIRST_PAGE = { start: 0, end: 4096 + 128 };
const fill = (start: number, byte: number, length: number) => [
  ...[start, byte, length].flatMap(i32.const),
  ...memory.fill,
];

describe("patched code", () => {
  /** Near the edge of a page, which is where a write can leave the page of its address. */
  const address = fc
    .tuple(
      fc.oneof({ weight: 15, arbitrary: fc.integer({ min: 1, max: MARKS / 4096 - 8 }) }, fc.nat(MEMORY_BYTES / 4096)),
      fc.integer({ min: -140, max: 8 }),
    )
    .map(([page, shift]) => 4096 * page + shift);
  const size = fc.oneof(fc.nat(140), fc.nat(20_000));
  const write = fc.oneof(
    fc
      .tuple(fc.constantFrom(...STORES), address, size)
      .map(([{ opcode, value }, at, offset]) => [...i32.const(at), ...value, opcode, 0, ...unsigned(offset)]),
    fc.tuple(address, fc.constantFrom(0, 255), size).map((operands) => fill(...operands)),
    fc.tuple(address, address, size).map((operands) => [...operands.flatMap(i32.const), ...memory.copy]),
  );

  const index = fc.nat(4);
  /** Each leaves one address on the stack, which may or may not be a local's value. */
  const pointer = fc.oneof(
    { weight: 12, arbitrary: index.map(local.get) },
    fc.tuple(index, address).map(([to, at]) => [...i32.const(at), ...local.tee(to)]),
    fc.tuple(index, size).map(([from, more]) => [...local.get(from), ...i32.const(more), ...i32.add]),
    fc.tuple(index, size).map(([from, more]) => [...i32.const(more), ...local.get(from), ...i32.add]),
    fc.tuple(index, index).map(([one, other]) => [...local.get(one), ...local.get(other), ...i32.const(1), SELECT]),
    fc.tuple(index, index).map(([one, other]) => [...local.get(one), ...local.get(other), DROP]),
    fc.tuple(index, index, address).map(([from, to, at]) => [...local.get(from), ...point(to, at)]),
    index.map((from) => [...local.get(from), LOAD_BYTE, 0, 0, ...i32.const(4096), MULTIPLY]),
  );
  const stored = fc.oneof(
    fc.constantFrom(...STORES),
    pointer.map((value) => ({ opcode: STORES[0].opcode, value })),
  );
  const throughLocal = fc
    .tuple(pointer, stored, fc.oneof({ weight: 9, arbitrary: fc.nat(140) }, size))
    .map(([at, { opcode, value }, offset]) => [...at, ...value, opcode, 0, ...unsigned(offset)]);
  const statement = fc.oneof(
    { weight: 12, arbitrary: throughLocal },
    write,
    fc.tuple(index, address).map((operands) => point(...operands)),
    fc
      .tuple(fc.nat(1), index, address)
      .map(([taken, to, at]) => [...i32.const(taken), ...control.if, ...point(to, at), ...control.end]),
  );
  const program = fc.array(statement, { minLength: 10, maxLength: 40 }).map((statements) => statements.flat());

  test.each([
    ["any write", write],
    ["any run of writes through locals", program],
  ])("marks all that %s changes, unless it has voided the marks", (_, piece) => {
    let checked = 0;
    const [pieces, args] = [fc.array(piece, { minLength: 1, maxLength: 12 }), fc.tuple(address, address, address)];
    const property = fc.property(pieces, args, (pieces, args) => {
      const { steps, bytes, marks } = patched(pieces);
      for (const step of steps) {
        const before = Buffer.from(bytes);
        try {
          step(...args);
        } catch (error) {
          expect(String(error)).toMatch("out of bounds");
        }
        const spans = marks.take();
        if (!spans) continue;
        expect(escapedWrites(before, bytes, spans)).toEqual([]);
        checked++;
      }
    });
    fc.assert(property, { seed: 20, numRuns: 150 });
    expect(checked).toBeGreaterThan(150);
  });

  test("marks no more than the pages that it writes, the start of the next, and the first", () => {
    const { steps, marks } = patched([zeroAt(9000), fill(20_000, 1, 5000)]);
    for (const step of steps) step();
    expect([marks.take(), marks.take()]).toEqual([
      [FIRST_PAGE, { start: 8192, end: 12_288 + 128 }, { start: 16_384, end: 28_672 + 128 }],
      [FIRST_PAGE],
    ]);
  });

  test.each([
    ["the page's mark", zeroAt(MARKS + 1)],
    ["that mark, and then the mark of the marks", [...zeroAt(MARKS + 1), ...zeroAt(MARKS + MARKS / 4096)]],
    ["every mark at once", fill(MARKS, 0, MIB)],
    [
      "both marks through a pointer that was marked before",
      [...zeroAt(MARKS + 1), ...point(3, MARKS), ...zerosThrough(3, MARKS / 4096)],
    ],
    ["the first marks through a pointer just before them", [...point(3, MARKS - 1), ...zerosThrough(3, 2)]],
    ["the first marks, from the page before them", fill(MARKS - 1, 0, 100)],
  ])("cannot hide a write by erasing %s", (_, erase) => {
    const { steps, marks } = patched([zeroAt(5000), erase]);
    for (const step of steps) step();
    expect(marks.take()).toBeUndefined();
  });

  test("leaves no trace of a pointer past the end of memory", () => {
    const { steps, marks, bytes } = patched([zerosThrough(0, 0)]);
    expect(() => steps[0](2 ** 30)).toThrow("out of bounds");
    expect(bytes.indexOf(1, MARKS)).toBe(MARKS + 2 ** 18);
    marks.take();
    expect(bytes.indexOf(1, MARKS)).toBe(-1);
  });

  test("cannot have a system call erase the marks", () => {
    const { marks } = patched([]);
    marks.add(MARKS + 1, 1);
    expect([marks.take(), marks.take()]).toEqual([undefined, [FIRST_PAGE]]);
  });

  test.each([
    ["a vector", [0xfd, 11, 0, 0]],
    ["memory.init", [0xfc, 8, 0, 0]],
    ["an atomic store", [0xfe, 0x17, 2, 0]],
  ])("is refused if it has %s, whose writes would not be marked", (_, code) => {
    expect(() => patched([code])).toThrow(/cannot be marked|unknown/);
  });
});

describe("the interpreter that is shipped", () => {
  /** How many stores, marks, copies and fills there are in each function, and how often it sets the added global. */
  function* writesOf(file: string): Generator<{ stores: number; marks: number; pointers: number; bulk: number }> {
    const bytes = readFileSync(file);
    const module = new EditedModule(bytes);
    const lastGlobal = module.outline.importedGlobals.length + module.section(SECTION.global).number() - 1;
    const code = module.section(SECTION.code);
    for (const body of code.list(() => new BinaryReader(code.sized()))) {
      body.list(() => [body.number(), readType(body)]);
      const found = { stores: 0, marks: 0, pointers: 0, bulk: 0 };
      for (let [older, previous] = [0, 0]; !body.done; ) {
        const opcode = body.byte();
        const operand = readOperands(body, opcode);
        if (opcode === 0xfc && [8, 10, 11].includes(operand)) found.bulk++;
        if (opcode === global.set(0)[0] && operand === lastGlobal) found.pointers++;
        if (opcode >= 0x36 && opcode <= 0x3e) found.stores++;
        if (opcode === i32.store8(0)[0] && older === i32.shrU[0] && operand > MIB) found.marks++;
        [older, previous] = [previous, opcode];
      }
      yield found;
    }
  }

  test("marks each store or its pointer, and leaves copies and fills to the two functions that mark them", () => {
    const stock = [...writesOf(createRequire(import.meta.url).resolve("pyodide/pyodide.asm.wasm"))];
    const shipped = [...writesOf("dist/sandbox/python.wasm")];
    const wrong = stock.filter(({ stores }, index) => {
      const { marks, pointers, bulk, stores: all } = shipped[index];
      return all - marks !== stores || bulk > 0 || (pointers === 0 && marks !== stores);
    });
    expect(stock.reduce((total, { stores }) => total + stores, 0)).toBeGreaterThan(100_000);
    expect([wrong, shipped.slice(stock.length).map(({ bulk }) => bulk)]).toEqual([[], [0, 2, 2]]);
  });
});
