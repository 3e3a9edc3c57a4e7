/**
 * All that the realm can reach. Only numbers, strings and the realm's own byte arrays cross, and the realm keeps
 * these functions in closures, off its global object.
 */
export interface Host {
  /** Takes the arguments as JSON, and gives the reply as JSON. */
  file(operation: string, args: string): string;
  /** Both give a count of bytes, or a negative error number. */
  read(fd: number, position: number, into: Uint8Array): number;
  write(fd: number, position: number, bytes: Uint8Array): number;
  /** `undefined` when the clock is not granted. */
  wallClockMs(): number | undefined;
  monotonicMs(): number;
  sleep(ms: number): void;
  fillRandom(into: Uint8Array): void;
  /** The size that memory may grow to, given that it needs `bytes`. */
  memoryLimit(bytes: number): number;
}

export type ImportTable = Readonly<Record<string, (...args: never[]) => unknown>>;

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
