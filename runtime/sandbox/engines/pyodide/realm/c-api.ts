/** The part of the interpreter's C API that the sandbox uses. */
export interface CApi {
  readonly memory: WebAssembly.Memory;
  readonly __indirect_function_table: WebAssembly.Table;
  readonly __stack_pointer: WebAssembly.Global;
  readonly __stack_low: WebAssembly.Global;
  readonly __stack_high: WebAssembly.Global;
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
