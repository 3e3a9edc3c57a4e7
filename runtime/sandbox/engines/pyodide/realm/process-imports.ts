import { ERRNO } from "../../../files/errno.js";
import { type AddressSpace, cString, WASM_PAGE_BYTES } from "../../wasm/realm/address-space.js";
import { failing } from "../../wasm/realm/file-calls.js";
import type { Host, ImportTable } from "../../wasm/realm/host.js";
import type { CApi } from "./c-api.js";

/** Read once, while the base is built. The base then empties `os.environ`. */
const BOOT_ENVIRONMENT = ["PYTHONHOME=/", "PYTHONDONTWRITEBYTECODE=1", "LC_ALL=C.UTF-8"].map(cString);
const EAI_FAIL = -4;

/** Memory, entropy, signals and exit. The calls at the end only fail, so that Python raises `OSError` and does not trap. */
export function processImports(space: AddressSpace<CApi>, host: Host): ImportTable {
  function exit(code: number): never {
    throw new Error(`it exited with code ${code}`);
  }

  let callees: (((...args: number[]) => number) | undefined)[] | undefined;
  return {
    /** CPython calls C functions with more arguments than they declare, which JavaScript allows. */
    _PyEM_TrampolineCall_JS(pointer: number, first: number, second: number, third: number) {
      // It is filled in advance, because V8 makes a sparse array a slow dictionary.
      callees ??= new Array(space.api().__indirect_function_table.length).fill(undefined);
      callees[pointer] ??= space.api().__indirect_function_table.get(pointer);
      return callees[pointer](first, second, third);
    },
    emscripten_resize_heap(requested: number) {
      const { memory } = space.api();
      const [size, needed] = [memory.buffer.byteLength, requested >>> 0];
      const limit = host.memoryLimit(needed);
      if (needed > limit) return 0;
      // Each growth is slow, so it takes a little more than it needs.
      memory.grow(Math.ceil((Math.min(limit, Math.max(needed, size * 1.1)) - size) / WASM_PAGE_BYTES));
      return 1;
    },
    emscripten_get_heap_max: () => host.memoryLimit(0),
    random_get(into: number, length: number) {
      host.fillRandom(space.bytes(into, length));
      return 0;
    },
    environ_sizes_get(count: number, size: number) {
      space.setWords(count, BOOT_ENVIRONMENT.length);
      space.setWords(
        size,
        BOOT_ENVIRONMENT.reduce((total, entry) => total + entry.length, 0),
      );
      return 0;
    },
    environ_get(pointers: number, strings: number) {
      let address = strings;
      for (const [index, entry] of BOOT_ENVIRONMENT.entries()) {
        space.setWords(pointers + 4 * index, address);
        space.bytes(address, entry.length).set(entry);
        address += entry.length;
      }
      return 0;
    },
    exit,
    proc_exit: exit,
    _abort_js() {
      throw new Error("it aborted");
    },
    /** Only Python itself can raise a signal, so its handler runs at once. */
    __call_sighandler(handler: number, signal: number) {
      space.api().__indirect_function_table.get(handler)(signal);
    },
    _Py_emscripten_runtime: () => 0,
    _Py_CheckEmscriptenSignals_Helper: () => 0,
    __syscall_getuid32_js: () => 0,
    __syscall_umask_js: () => 0o022,

    __syscall_socket: failing("EACCES"),
    getaddrinfo: () => EAI_FAIL,
    getnameinfo: () => EAI_FAIL,
    getprotobyname: () => 0,
    _emscripten_lookup_name: () => 0,
    _emscripten_system: (command: number) => (command ? -ERRNO.ENOSYS : 0),
    _setitimer_js: failing("ENOSYS"),
  };
}
