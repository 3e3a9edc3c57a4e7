import { VOIDED_GLOBAL } from "./write-marks.js";

/** The part of the interpreter's C API that the sandbox uses. */
export interface CApi {
  readonly memory: WebAssembly.Memory;
  readonly __indirect_function_table: WebAssembly.Table;
  readonly __stack_pointer: WebAssembly.Global;
  readonly __stack_low: WebAssembly.Global;
  readonly __stack_high: WebAssembly.Global;
  readonly [VOIDED_GLOBAL]: WebAssembly.Global;
  __wasm_call_ctors(): void;
  emscripten_stack_init(): void;
  emscripten_builtin_memalign(alignment: number, size: number): number;
  __dl_seterr(format: number, values: number): void;
  _emscripten_stack_alloc(size: number): number;
  _emscripten_stack_restore(address: number): void;
  _Exit(code: number): void;
  open(path: number, flags: number, rest: number): number;
  setTempRet0(value: number): void;
  strlen(text: number): number;
  free(address: number): void;
  malloc(size: number): number;
  sbrk(increment: number): number;
  sqlite3_randomness(count: number, into: number): void;
  Py_InitializeEx(installSignalHandlers: number): void;
  PyImport_ImportModule(name: number): number;
  PyObject_GetAttrString(object: number, name: number): number;
  PyObject_CallNoArgs(callable: number): number;
  PyErr_Print(): void;
  PyErr_SetInterruptEx(signal: number): number;
  time(into: number): bigint;
}

/** The same names, for when the module is compiled without its other exports. */
export const C_API: Readonly<Record<keyof CApi, true>> = {
  memory: true,
  __indirect_function_table: true,
  __stack_pointer: true,
  __stack_low: true,
  __stack_high: true,
  [VOIDED_GLOBAL]: true,
  __wasm_call_ctors: true,
  emscripten_stack_init: true,
  emscripten_builtin_memalign: true,
  __dl_seterr: true,
  _emscripten_stack_alloc: true,
  _emscripten_stack_restore: true,
  _Exit: true,
  open: true,
  setTempRet0: true,
  strlen: true,
  free: true,
  malloc: true,
  sbrk: true,
  sqlite3_randomness: true,
  Py_InitializeEx: true,
  PyImport_ImportModule: true,
  PyObject_GetAttrString: true,
  PyObject_CallNoArgs: true,
  PyErr_Print: true,
  PyErr_SetInterruptEx: true,
  time: true,
};
