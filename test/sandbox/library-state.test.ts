import { expect, test } from "vitest";
import { mayKeepState } from "../../runtime/sandbox/engines/pyodide/worker/library-state.js";
import { constant, global, type LibraryParts, sideModule } from "./side-module.js";

const [ZERO, NULL, DROP] = [constant(0), [0xd0, 0x70], [0x1a]];
const THREE_ZEROS = [...ZERO, ...ZERO, ...ZERO];
const ADDRESSES = ["env.__stack_pointer", "GOT.mem.__stack_pointer"];
const SET_ADDRESS = [...ZERO, 0x24, 3];
const VECTOR = [0xfd, 12, ...Array(16).fill(0x26)];

function verdict(code: readonly (readonly number[])[], parts: LibraryParts = {}): boolean {
  const bytes = sideModule({ addresses: ADDRESSES, functions: { run: [...code.flat(), ...ZERO] }, ...parts });
  expect(WebAssembly.validate(bytes)).toBe(true);
  return mayKeepState(bytes);
}

/** Their operands hold the bytes of instructions that keep state. */
test.each([
  ["the stack pointer", [global(2), [0x24, 2]]],
  ["constants", [constant(0x26), DROP, [0x43, 0x26, 0x26, 0x26, 0x26], DROP, [0x44, ...Array(8).fill(0x26)], DROP]],
  ["memory", [ZERO, [0x28, 2, 0x26], DROP, THREE_ZEROS, [0xfc, 10, 0, 0], THREE_ZEROS, [0xfc, 11, 0]]],
  ["branches", [[0x02, 0x40], ZERO, [0x0e, 2, 0, 0, 0, 0x0b], THREE_ZEROS, [0x1c, 1, 0x7f], DROP]],
  ["exceptions", [[0x06, 0x40, 0x06, 0x40, 0x18, 0, 0x19, 0x09, 0, 0x0b]]],
  ["vectors", [ZERO, VECTOR, [0xfd, 84, 0, 0x26, 10, 0xfd, 21, 10], [0xfd, 0, 0, 0x26], DROP]],
])("a library that uses only %s keeps no state, and a write after that is still seen", (_, code) => {
  expect([verdict(code), verdict([...code, SET_ADDRESS])]).toEqual([false, true]);
});

test.each([
  ["sets a table's entry", [ZERO, NULL, [0x26, 0]], {}],
  ["grows a table", [NULL, ZERO, [0xfc, 15, 0], DROP], {}],
  ["fills a table", [ZERO, NULL, ZERO, [0xfc, 17, 0]], {}],
  ["copies in a table", [THREE_ZEROS, [0xfc, 14, 0, 0]], {}],
  ["drops data", [[0xfc, 9, 0]], { sections: { 11: [1, 1, 0], 12: [1] } }],
  ["has a passive element segment", [], { sections: { 9: [1, 1, 0, 0] } }],
  ["has a table of its own", [], { sections: { 4: [1, 0x70, 0, 1] } }],
  ["handles JavaScript values", [], { imports: { anything: "r" } }],
  ["names the interpreter's table of those", [], { imports: { _hiwire_delete: "vi" } }],
  ["uses an instruction that is not known", [[0xfe, 3, 0]], {}],
])("a library that %s may keep state", (_, code, parts) => {
  expect(verdict(code, parts)).toBe(true);
});

test("a function that sets a global counts only if a session can reach it", () => {
  const setting = [...SET_ADDRESS, ...ZERO];
  const exportingFirst = { 7: [1, 1, 0x66, 0, 0] };
  const library = (first: readonly number[], sections = {}) =>
    verdict([], { functions: { first, setting }, sections: { ...exportingFirst, ...sections } });
  const listed = { 9: [1, 0, ...global(1), 0x0b, 1, 1] };
  expect([library(ZERO), library([0x10, 1]), library(ZERO, listed)]).toEqual([false, true, true]);
});
