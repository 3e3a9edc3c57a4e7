import { VALUE_TYPES } from "../../runtime/sandbox/engines/pyodide/realm/function-table.js";
import { PAGE_SHIFT, SPILL_BYTES } from "../../runtime/sandbox/engines/pyodide/realm/write-marks.js";
import { OP } from "../../runtime/sandbox/engines/pyodide/worker/instructions.js";
import { type Code, control, i32, local, memory } from "./code.js";
import type { EditedModule, Instruction } from "./module.js";

/** The type of the value that each store takes, from `i32.store` to `i64.store32`. */
const [FIRST_STORE, STORED_TYPES] = [0x36, "ijfdiijjj"];
/** The spare locals hold an address, and then a value of each type. */
const SPARE_TYPES = "iijfd";
const WIDEST_STORE_BYTES = 8;
const [MEMORY_INIT, MEMORY_COPY, MEMORY_FILL] = [8, 10, 11];

/**
 * Follows each write to memory with a mark in the table at `marks`, as `WriteMarks` describes. It throws at any
 * instruction that could write and is not known here.
 */
export function markWrites(module: EditedModule, marks: number): void {
  const copy = module.addFunction("viii", markedBulk(memory.copy, marks));
  const fill = module.addFunction("viii", markedBulk(memory.fill, marks));
  module.apply({
    spareLocals: [...SPARE_TYPES].map((letter) => VALUE_TYPES[letter] as number),
    replace(instruction) {
      const { opcode, operand } = instruction;
      const storedType = STORED_TYPES[opcode - FIRST_STORE];
      if (storedType) return markedStore(instruction, storedType, marks);
      if (opcode === OP.bulk && operand === MEMORY_COPY) return control.call(copy);
      if (opcode === OP.bulk && operand === MEMORY_FILL) return control.call(fill);
      if (opcode === OP.vector || (opcode === OP.bulk && operand === MEMORY_INIT)) {
        throw new Error(`the writes of instruction ${opcode} ${operand} cannot be marked`);
      }
      return undefined;
    },
  });
}

function markedStore({ operand: offset, bytes, firstSpare: address }: Instruction, type: string, marks: number): Code {
  const value = address + SPARE_TYPES.lastIndexOf(type);
  const isNear = offset + WIDEST_STORE_BYTES <= SPILL_BYTES;
  return [
    [local.set(value), local.tee(address), local.get(value), [...bytes]],
    [local.get(address), ...(isNear ? [] : [i32.const(offset), i32.add]), mark(marks)],
  ].flat(2);
}

/** The body of a function that copies or fills, and then marks every page from the first byte's to the last's. */
function markedBulk(instruction: Code, marks: number): Code {
  const [start, source, length] = [local.get(0), local.get(1), local.get(2)];
  const page = [i32.const(PAGE_SHIFT), i32.shrU].flat();
  const last = [start, length, i32.add, i32.const(1), i32.sub].flat();
  const pageCount = [last, page, start, page, i32.sub, i32.const(1), i32.add].flat();
  return [
    [start, source, length, instruction],
    [length, i32.const(SPILL_BYTES), i32.gtU, control.if],
    [start, page, i32.const(marks), i32.add, i32.const(1), pageCount, memory.fill, control.end],
    [start, mark(marks), control.end],
  ].flat(2);
}

/** Marks the page of the address that is on the stack. */
function mark(marks: number): Code {
  return [i32.const(PAGE_SHIFT), i32.shrU, i32.const(1), i32.store8(marks)].flat();
}
