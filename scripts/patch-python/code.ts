// The instructions that the patches write, named as in WebAssembly's text format.

import { OP } from "../../runtime/sandbox/engines/pyodide/worker/instructions.js";
import { signed, unsigned } from "../../runtime/sandbox/engines/pyodide/worker/leb128.js";

export type Code = readonly number[];

const NO_RESULT = 0x40;

export const LOCAL = { get: 0x20, set: 0x21, tee: 0x22 } as const;
/** The type of the value that each store takes, from `i32.store` to `i64.store32`. */
const [FIRST_STORE, STORED_TYPES] = [0x36, "ijfdiijjj"];

/** It is `undefined` for an instruction that is no store. */
export function storedTypeOf(opcode: number): string | undefined {
  return STORED_TYPES[opcode - FIRST_STORE];
}

export const local = {
  get: (index: number): Code => [LOCAL.get, ...unsigned(index)],
  set: (index: number): Code => [LOCAL.set, ...unsigned(index)],
  tee: (index: number): Code => [LOCAL.tee, ...unsigned(index)],
};

export const global = { set: (index: number): Code => [OP.globalSet, ...unsigned(index)] };

export const i32 = {
  const: (value: number): Code => [0x41, ...signed(value | 0)],
  store8: (offset: number): Code => [0x3a, 0, ...unsigned(offset)],
  ltU: [0x49],
  gtU: [0x4b],
  add: [0x6a],
  sub: [0x6b],
  shrU: [0x76],
} as const;

export const memory = { copy: [0xfc, 10, 0, 0], fill: [0xfc, 11, 0] } as const;

export const control = {
  block: [0x02, NO_RESULT],
  if: [0x04, NO_RESULT],
  end: [0x0b],
  return: [0x0f],
  /** The last depth is for any index past the others. */
  brTable: (depths: readonly number[]): Code => [0x0e, ...unsigned(depths.length - 1), ...depths.flatMap(unsigned)],
  call: (index: number): Code => [0x10, ...unsigned(index)],
  callIndirect: (type: number): Code => [0x11, ...unsigned(type), 0],
} as const;
