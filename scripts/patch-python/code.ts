// The instructions that the patches write, named as in WebAssembly's text format.

import { signed, unsigned } from "../../runtime/sandbox/engines/pyodide/worker/leb128.js";

export type Code = readonly number[];

const NO_RESULT = 0x40;

export const local = {
  get: (index: number): Code => [0x20, ...unsigned(index)],
  set: (index: number): Code => [0x21, ...unsigned(index)],
  tee: (index: number): Code => [0x22, ...unsigned(index)],
};

export const i32 = {
  const: (value: number): Code => [0x41, ...signed(value | 0)],
  store8: (offset: number): Code => [0x3a, 0, ...unsigned(offset)],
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
