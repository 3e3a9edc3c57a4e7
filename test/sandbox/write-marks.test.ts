import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { marksAddress, WriteMarks } from "../../runtime/sandbox/engines/pyodide/realm/write-marks.js";
import { BinaryReader } from "../../runtime/sandbox/engines/pyodide/worker/binary-reader.js";
import { readOperands, readType } from "../../runtime/sandbox/engines/pyodide/worker/instructions.js";
import { unsigned } from "../../runtime/sandbox/engines/pyodide/worker/leb128.js";
import { SECTION } from "../../runtime/sandbox/engines/pyodide/worker/module-outline.js";
import { i32, local, memory } from "../../scripts/patch-python/code.js";
import { markWrites } from "../../scripts/patch-python/mark-writes.js";
import { EditedModule } from "../../scripts/patch-python/module.js";
import { escapedWrites } from "./in-process.js";
import { sideModule } from "./side-module.js";

const MIB = 2 ** 20;
const [STACK_END, MEMORY_BYTES] = [1.25 * MIB, 1.5 * MIB];
const MARKS = marksAddress(STACK_END);

const ONES = { i: i32.const(-1), j: [0x42, 0x7f], f: [0x43, ...Array(4).fill(64)], d: [0x44, ...Array(8).fill(64)] };
/** Each of WebAssembly's nine stores, with the type of its value. */
const STORES = [..."ijfdiijjj"].map((type, index) => ({ opcode: 0x36 + index, value: ONES[type] }));

/** A patched module whose functions each run one piece of code, on memory that is not all zero. */
function patched(pieces: (readonly number[])[]) {
  const functions = Object.fromEntries(pieces.map((code, index) => [`f${index}`, [...code, ...i32.const(0)]]));
  const module = new EditedModule(sideModule({ imports: { unused: "viii" }, functions }));
  markWrites(module, MARKS);
  const ram = new WebAssembly.Memory({ initial: MEMORY_BYTES / 2 ** 16 });
  const table = new WebAssembly.Table({ element: "anyfunc", initial: 0 });
  const env = { memory: ram, __indirect_function_table: table, __memory_base: 0, __table_base: 0, unused() {} };
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(module.bytes()), { env });
  const bytes = Buffer.from(ram.buffer).fill("pattern").fill(0, MARKS, STACK_END);
  return { steps: Object.values(exports) as (() => void)[], bytes, marks: new WriteMarks(ram, STACK_END) };
}

const zeroAt = (address: number) => [...i32.const(address), ...i32.const(0), ...i32.store8(0)];
const fill = (start: number, byte: number, length: number) => [
  ...[start, byte, length].flatMap(i32.const),
  ...memory.fill,
];

describe("patched code", () => {
  /** Near the edge of a page, which is where a write can leave the page of its address. */
  const address = fc
    .tuple(fc.nat(MEMORY_BYTES / 4096), fc.integer({ min: -140, max: 8 }))
    .map(([page, shift]) => 4096 * page + shift);
  const size = fc.oneof(fc.nat(140), fc.nat(20_000));
  const write = fc.oneof(
    fc
      .tuple(fc.constantFrom(...STORES), address, size)
      .map(([{ opcode, value }, at, offset]) => [...i32.const(at), ...value, opcode, 0, ...unsigned(offset)]),
    fc.tuple(address, fc.constantFrom(0, 255), size).map((operands) => fill(...operands)),
    fc.tuple(address, address, size).map((operands) => [...operands.flatMap(i32.const), ...memory.copy]),
  );

  test("marks all that any write changes, unless it has voided the marks", () => {
    let checked = 0;
    const property = fc.property(fc.array(write, { minLength: 1, maxLength: 12 }), (pieces) => {
      const { steps, bytes, marks } = patched(pieces);
      for (const step of steps) {
        const before = Buffer.from(bytes);
        try {
          step();
        } catch (error) {
          expect(String(error)).toMatch("out of bounds");
        }
        const spans = marks.take();
        if (!spans) {
          bytes.fill(0, MARKS, STACK_END);
          continue;
        }
        expect(escapedWrites(before, bytes, spans)).toEqual([]);
        checked += spans.length;
      }
    });
    fc.assert(property, { seed: 20, numRuns: 150 });
    expect(checked).toBeGreaterThan(150);
  });

  test("marks no more than the pages that it writes, and the start of the next", () => {
    const { steps, marks } = patched([zeroAt(5000), fill(20_000, 1, 5000)]);
    for (const step of steps) step();
    expect([marks.take(), marks.take()]).toEqual([
      [
        { start: 4096, end: 8192 + 128 },
        { start: 16_384, end: 28_672 + 128 },
      ],
      [],
    ]);
  });

  test.each([
    ["the page's mark", zeroAt(MARKS + 1)],
    ["that mark, and then the mark of the marks", [...zeroAt(MARKS + 1), ...zeroAt(MARKS + MARKS / 4096)]],
    ["every mark at once", fill(MARKS, 0, MIB)],
    ["the first marks, from the page before them", fill(MARKS - 1, 0, 100)],
  ])("cannot hide a write by erasing %s", (_, erase) => {
    const { steps, marks } = patched([zeroAt(5000), erase]);
    for (const step of steps) step();
    expect(marks.take()).toBeUndefined();
  });

  test("cannot have a system call erase the marks", () => {
    const { marks } = patched([]);
    marks.add(MARKS + 1, 1);
    expect([marks.take(), marks.take()]).toEqual([undefined, []]);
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
  /** How many stores there are in each function, and how many of those begin a mark or end one. */
  function* writesOf(file: string): Generator<{ stores: number; marked: number; bulk: number }> {
    const code = new EditedModule(readFileSync(file)).section(SECTION.code);
    for (const bytes of code.list(() => code.sized())) {
      const body = new BinaryReader(bytes);
      body.list(() => [body.number(), readType(body)]);
      const found = { stores: 0, marked: 0, bulk: 0 };
      let sinceStore: number[] = [];
      while (!body.done) {
        const opcode = body.byte();
        const operand = readOperands(body, opcode);
        if (opcode === 0xfc && [8, 10, 11].includes(operand)) found.bulk++;
        if (opcode < 0x36 || opcode > 0x3e) {
          if (sinceStore.length < 8) sinceStore.push(opcode);
          continue;
        }
        found.stores++;
        if (MARKINGS.includes(sinceStore.join()) && operand > MIB) found.marked++;
        sinceStore = [];
      }
      yield found;
    }
  }
  const [GET, CONST] = [local.get(0)[0], i32.const(0)[0]];
  const MARKINGS = [[], [CONST, i32.add]].map((offset) => [GET, ...offset, CONST, i32.shrU, CONST].join());

  test("follows each of Pyodide's stores with a mark, and leaves copies and fills to the two that mark them", () => {
    const stock = [...writesOf(createRequire(import.meta.url).resolve("pyodide/pyodide.asm.wasm"))];
    const shipped = [...writesOf("dist/sandbox/python.wasm")];
    const wrong = stock.filter(({ stores }, index) => {
      const own = shipped[index];
      return own.stores !== 2 * stores || own.marked < stores || own.bulk > 0;
    });
    expect(stock.reduce((total, { stores }) => total + stores, 0)).toBeGreaterThan(100_000);
    expect([wrong, shipped.slice(stock.length).map(({ bulk }) => bulk)]).toEqual([[], [0, 2, 2]]);
  });
});
