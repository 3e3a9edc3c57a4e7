import { AT_CURSOR } from "../../../files/requests.js";
import { type AddressSpace, cString } from "../../wasm/realm/address-space.js";
import type { Host, ImportTable } from "../../wasm/realm/host.js";
import type { CApi } from "./c-api.js";
import { formatTime, parseTime } from "./time-text.js";

/** Functions with their signatures, as `wasmFunction` takes them. */
export type TypedImports = Readonly<Record<string, readonly [signature: string, call: ImportTable[string]]>>;

const UNARY_MATH = `acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 round sign sin sinh
  sqrt tan tanh`.split(/\s+/) as "sin"[];
const END_OF_STACK = 5;

/** The part of Emscripten's JavaScript library that only packages' libraries use. It needs no grant and keeps no state. */
export function libraryImports(space: AddressSpace<CApi>, host: Host): TypedImports {
  const print = (fd: number, address: number, length = space.api().strlen(address)): void => {
    host.write(fd, AT_CURSOR, space.bytes(address, length));
    host.write(fd, AT_CURSOR, cString("\n").subarray(0, 1));
  };
  const [out, err] = [(text: number) => print(1, text), (text: number) => print(2, text)];
  /** Writes as much of a C string as there is room for, and gives that length. */
  const store = (text: string, into: number, room: number): number => {
    const bytes = cString(text.slice(0, Math.max(room - 1, 0)));
    if (into && room > 0) space.bytes(into, bytes.length).set(bytes);
    return into ? bytes.length - 1 : text.length;
  };
  // `Math.random` has a state that would outlast the session.
  const random = (bits: number): number => {
    const words = new BigUint64Array(1);
    host.fillRandom(new Uint8Array(words.buffer));
    return Number(BigInt.asUintN(bits, words[0] as bigint)) / 2 ** bits;
  };
  const strptime = (text: number, format: number, into: number): number => parseTime(space, text, format, into);
  const nothing = (): number => 0;

  return {
    __assert_fail: [
      "viiii",
      (condition: number) => {
        throw new Error(`it failed the assertion ${space.path(condition)}`);
      },
    ],
    emscripten_force_exit: ["vi", (code: number) => space.api()._Exit(code)],
    _emscripten_get_progname: ["vii", (into: number, room: number) => store("python", into, room)],
    open64: ["iiii", (path: number, flags: number, rest: number) => space.api().open(path, flags, rest)],
    stackSave: ["i", () => space.api().__stack_pointer.value],
    stackRestore: ["vi", (address: number) => space.api()._emscripten_stack_restore(address)],
    stackAlloc: ["ii", (size: number) => space.api()._emscripten_stack_alloc(size)],

    strptime: ["iiii", strptime],
    strptime_l: ["iiiii", strptime],
    __asctime_r: ["iii", (time: number, into: number) => store(formatTime(space, time), into, 26) && into],
    emscripten_performance_now: ["d", () => host.monotonicMs()],
    emscripten_get_now_res: ["d", () => 1000],
    _emscripten_get_now_is_monotonic: ["i", () => 1],

    emscripten_out: ["vi", out],
    emscripten_err: ["vi", err],
    emscripten_outn: ["vii", (text: number, length: number) => print(1, text, length)],
    emscripten_errn: ["vii", (text: number, length: number) => print(2, text, length)],
    emscripten_console_log: ["vi", out],
    emscripten_console_warn: ["vi", err],
    emscripten_console_error: ["vi", err],
    emscripten_console_trace: ["vi", err],
    _emscripten_log_formatted: ["vii", (_flags: number, text: number) => err(text)],
    emscripten_print_double: ["idii", (value: number, into: number, room: number) => store(`${value}`, into, room)],

    ...Object.fromEntries(UNARY_MATH.map((name) => [`emscripten_math_${name}`, ["dd", Math[name]]])),
    emscripten_math_atan2: ["ddd", Math.atan2],
    emscripten_math_pow: ["ddd", Math.pow],
    emscripten_math_fmod: ["ddd", (dividend: number, divisor: number) => dividend % divisor],
    emscripten_math_hypot: [
      "dii",
      (count: number, values: number) =>
        Math.hypot(...Array.from({ length: count }, (_, at) => space.view.getFloat64((values >>> 0) + 8 * at, true))),
    ],
    emscripten_math_random: ["d", () => random(53)],
    emscripten_random: ["f", () => random(24)],

    // A library sees an empty call stack and no protocols, and has no event loop to keep alive.
    _Unwind_Backtrace: ["iii", () => END_OF_STACK],
    _Unwind_FindEnclosingFunction: ["ii", nothing],
    emscripten_return_address: ["ii", nothing],
    emscripten_get_callstack: ["iiii", (_flags: number, into: number, room: number) => store("", into, room) + 1],
    getprotobynumber: ["ii", nothing],
    getprotoent: ["i", nothing],
    setprotoent: ["vi", nothing],
    endprotoent: ["v", nothing],
    emscripten_has_asyncify: ["i", nothing],
    emscripten_is_main_browser_thread: ["i", nothing],
    emscripten_notify_memory_growth: ["vi", nothing],
    emscripten_runtime_keepalive_check: ["i", nothing],
    emscripten_runtime_keepalive_push: ["v", nothing],
    emscripten_runtime_keepalive_pop: ["v", nothing],
    _emscripten_runtime_keepalive_clear: ["v", nothing],
  };
}
