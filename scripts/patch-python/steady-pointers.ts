import { SPILL_BYTES } from "../../runtime/sandbox/engines/pyodide/realm/write-marks.js";
import { LOCAL, storedTypeOf } from "./code.js";
import type { FunctionBody, Instruction } from "./module.js";

/** Marking a pointer costs about two marks, and it may be set and then not written through. */
const MIN_STORES_PER_SET = 4;
const WIDEST_STORE_BYTES = 8;
/** How many values each of these takes from the stack before it leaves one, by ranges of opcodes. */
const TAKEN: readonly [first: number, last: number, count: number][] = [
  [0x23, 0x23, 0], // global.get
  [0x28, 0x35, 1], // loads
  [0x41, 0x44, 0], // constants
  [0x6a, 0x78, 2], // arithmetic on two i32s
];

/** The locals that a function seldom sets and often writes through, such as that of CPython's current frame. */
export interface SteadyPointers {
  readonly locals: ReadonlySet<number>;
  /** The near stores whose address is a value that one of them has held. */
  readonly stores: ReadonlySet<Instruction>;
}

export function steadyPointersOf({ instructions, parameterCount }: FunctionBody): SteadyPointers {
  const setCounts = new Map<number, number>();
  for (const { operand } of instructions.filter(setsLocal)) setCounts.set(operand, (setCounts.get(operand) ?? 0) + 1);
  const steady = [...nearStoresByLocal(instructions)].filter(([local, stores]) => {
    const setCount = (setCounts.get(local) ?? 0) + (local < parameterCount ? 1 : 0);
    return stores.length >= MIN_STORES_PER_SET * setCount;
  });
  return { locals: new Set(steady.map(([local]) => local)), stores: new Set(steady.flatMap(([, stores]) => stores)) };
}

export function setsLocal({ opcode }: Instruction): boolean {
  return opcode === LOCAL.set || opcode === LOCAL.tee;
}

/** Whether the mark of a store's address, without its offset, stands for all that it writes. */
export function isNear({ operand: offset }: Instruction): boolean {
  return offset + WIDEST_STORE_BYTES <= SPILL_BYTES;
}

/** Follows where the values on top of the stack came from. At any instruction that it does not know, it forgets them. */
function nearStoresByLocal(instructions: readonly Instruction[]): Map<number, Instruction[]> {
  const stores = new Map<number, Instruction[]>();
  const origins: (number | undefined)[] = [];
  for (const instruction of instructions) {
    const { opcode, operand } = instruction;
    const taken = TAKEN.find(([first, last]) => opcode >= first && opcode <= last)?.[2];
    if (taken !== undefined) origins.splice(Math.max(origins.length - taken, 0), taken, undefined);
    else if (opcode === LOCAL.get) origins.push(operand);
    else if (opcode === LOCAL.set) origins.pop();
    else if (opcode === LOCAL.tee) origins.splice(-1, 1, operand);
    else if (storedTypeOf(opcode)) {
      const [, local] = [origins.pop(), origins.pop()];
      if (local !== undefined && isNear(instruction)) stores.set(local, [...(stores.get(local) ?? []), instruction]);
    } else origins.length = 0;
  }
  return stores;
}
