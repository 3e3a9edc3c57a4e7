import { AddressSpace, cString, WASM_PAGE_BYTES } from "../../wasm/realm/address-space.js";
import type { Host } from "../../wasm/realm/host.js";
import type { Span } from "../../wasm/realm/interpreter.js";
import { sealedImports } from "../../wasm/realm/seal.js";
import type { CApi } from "./c-api.js";
import { descriptorImports } from "./descriptor-imports.js";
import { libraryImports } from "./library-imports.js";
import { NO_LIBRARIES } from "./link-plan.js";
import { Linker } from "./linker.js";
import { Loader } from "./loader.js";
import { mapImports } from "./map-imports.js";
import { pathImports } from "./path-imports.js";
import { processImports } from "./process-imports.js";
import { libraryTime, timeImports } from "./time-imports.js";
import { VOIDED_GLOBAL, WriteMarks } from "./write-marks.js";

/** One instance of Pyodide's CPython, in the shape of a worker's `Interpreter`. */
export class Interpreter {
  readonly stack: Span;
  readonly keepsState: boolean;
  readonly allowsSpareMemory = true;
  readonly #api: CApi;
  readonly #marks: WriteMarks;
  readonly #hasLibraries: boolean;
  readonly #space = new AddressSpace(
    () => this.#api,
    (start, length) => this.#marks.add(start, length),
  );
  #constructing = false;

  constructor(module: WebAssembly.Module, realHost: Host, plan = NO_LIBRARIES) {
    this.keepsState = plan.keepsState;
    const hasLibraries = plan.modules.length > 0;
    this.#hasLibraries = hasLibraries;
    let linking = true;
    const host = hasLibraries ? closedWhile(() => linking, realHost) : realHost;
    const loader = new Loader(this.#space, plan.refused);
    const allowed = {
      ...loader.imports,
      ...pathImports(this.#space, host),
      ...descriptorImports(this.#space, host),
      ...mapImports(this.#space, host),
      ...timeImports(this.#space, host),
      ...processImports(this.#space, host),
    };
    const imports = sealedImports(module, allowed, () => this.#constructing);
    this.#api = new WebAssembly.Instance(module, imports).exports as CApi;
    this.stack = { start: this.#api.__stack_low.value, end: this.#api.__stack_high.value };
    this.#marks = new WriteMarks(this.#api.memory, this.stack.end, this.#api[VOIDED_GLOBAL]);
    this.#resetGlobals();
    this.growTo(plan.memoryEnd);
    if (hasLibraries) {
      const provided = { allowed, replaced: libraryTime(this.#space, host), extra: libraryImports(this.#space, host) };
      new Linker(this.#api, plan, loader, provided).link();
    }
    linking = false;
  }

  get memory(): ArrayBuffer {
    return this.#api.memory.buffer;
  }

  get heapEnd(): number {
    return this.#api.sbrk(0) >>> 0;
  }

  growTo(bytes: number): void {
    this.#space.growTo(bytes);
  }

  /** Keeps the allocator out of the memory below this address. */
  reserveUpTo(address: number): void {
    this.growTo(address + WASM_PAGE_BYTES);
    if (address > this.heapEnd) this.#api.sbrk(address - this.heapEnd);
  }

  /** Starts CPython from nothing. Only the build does this: a worker loads the base. */
  boot(): void {
    this.#constructing = true;
    this.#api.__wasm_call_ctors();
    this.#constructing = false;
    this.#api.Py_InitializeEx(0);
  }

  /** The address of a Python function, which stays valid in every copy of this memory. */
  findFunction(moduleName: string, name: string): number {
    const module = this.#checked(this.#api.PyImport_ImportModule(this.#allocate(moduleName)));
    return this.#checked(this.#api.PyObject_GetAttrString(module, this.#allocate(name)));
  }

  call(pythonFunction: number): void {
    this.#resetGlobals();
    this.#checked(this.#api.PyObject_CallNoArgs(pythonFunction));
  }

  /** A package's library marks nothing. */
  takeWrites(): readonly Span[] | undefined {
    const spans = this.#marks.take();
    return this.#hasLibraries ? undefined : spans;
  }

  /** SQLite keeps a generator of its own, which would repeat itself in every session. */
  forgetRandomState(): void {
    this.#resetGlobals();
    this.#api.sqlite3_randomness(0, 0);
  }

  /** These are all of Pyodide's own mutable globals. A trap leaves the first changed, and a library can set any. */
  #resetGlobals(): void {
    this.#api.__stack_pointer.value = this.#marks.stackTop;
    this.#api.emscripten_stack_init();
    this.#api.setTempRet0(0);
  }

  #allocate(text: string): number {
    const bytes = cString(text);
    const address = this.#api.malloc(bytes.length);
    this.#space.bytes(address, bytes.length).set(bytes);
    return address;
  }

  #checked(object: number): number {
    if (object !== 0) return object;
    this.#api.PyErr_Print();
    throw new Error("it could not finish the call");
  }
}

/** A library's start function runs between two sessions, so the host refuses its calls: they could reach either. */
function closedWhile(closed: () => boolean, host: Host): Host {
  const guard =
    (call: (...args: unknown[]) => unknown) =>
    (...args: unknown[]): unknown => {
      if (closed()) throw new Error("it made a system call while it was linked");
      return call(...args);
    };
  return Object.fromEntries(Object.entries(host).map(([name, call]) => [name, guard(call)])) as unknown as Host;
}
