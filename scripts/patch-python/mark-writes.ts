import { VALUE_TYPES } from "../../runtime/sandbox/engines/pyodide/realm/function-table.js";
import {
  PAGE_SHIFT,
  SPILL_BYTES,
  spanNearMarks,
  VOIDED_GLOBAL,
} from "../../runtime/sandbox/engines/pyodide/realm/write-marks.js";
import { OP } from "../../runtime/sandbox/engines/pyodide/worker/instructions.js";
import { type Code, control, global, i32, local, memory, storedTypeOf } from "./code.js";
import type { EditedModule, Instruction } from "./module.js";
import { isNear, setsLocal, steadyPointersOf } from "./steady-pointers.js";

/** The spare locals hold an address, and then a value of each type. */
const SPARE_TYPES = "iijfd";
const [MEMORY_INIT, MEMORY_COPY, MEMORY_FILL] = [8, 10, 11];

/**
 * Has each write to memory leave a mark in the table at `marks`, as `WriteMarks` describes. It throws at any
 * instruction that could write and is not known here.
 */
export function markWrites(module: EditedModule, marks: number): void {
  const copy = module.addFunction("viii", markedBulk(memory.copy, marks));
  const fill = module.addFunction("viii", markedBulk(memory.fill, marks));
  const voided = module.addGlobal(VOIDED_GLOBAL);
  module.apply({
    spareLocals: [...SPARE_TYPES].map((letter) => VALUE_TYPES[letter] as number),
    rewrite(body) {
      const steady = steadyPointersOf(body);
      const marked = (instruction: Instruction): Code | Uint8Array => {
        const { opcode, operand, bytes } = instruction;
        const type = storedTypeOf(opcode);
        if (type)
          return steady.stores.has(instruction) ? bytes : markedStore(instruction, type, body.firstSpare, marks);
        if (setsLocal(instruction) && steady.locals.has(operand))
          return [...bytes, ...markPointer(operand, marks, voided)];
        if (opcode === OP.bulk && operand === MEMORY_COPY) return control.call(copy);
        if (opcode === OP.bulk && operand === MEMORY_FILL) return control.call(fill);
        if (opcode === OP.vector || (opcode === OP.bulk && operand === MEMORY_INIT)) {
          throw new Error(`the writes of instruction ${opcode} ${operand} cannot be marked`);
        }
        return bytes;
      };
      const parameters = [...steady.locals].filter((index) => index < body.parameterCount);
      return [...parameters.map((index) => markPointer(index, marks, voided)), ...body.instructions.map(marked)];
    },
  });
}

function markedStore(store: Instruction, type: string, address: number, marks: number): Code {
  const value = address + SPARE_TYPES.lastIndexOf(type);
  return [
    [local.set(value), local.tee(address), local.get(value), [...store.bytes]],
    [local.get(address), ...(isNear(store) ? [] : [i32.const(store.operand), i32.add]), mark(marks)],
  ].flat(2);
}

/** Marks the page that a local points to, ahead of the writes through it. Near the marks, those could erase this one. */
function markPointer(index: number, marks: number, voided: number): Code {
  const { start, end } = spanNearMarks(marks);
  return [
    [local.get(index), mark(marks)],
    [local.get(index), i32.const(start), i32.sub, i32.const(end - start), i32.ltU],
    [control.if, i32.const(1), global.set(voided), control.end],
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
