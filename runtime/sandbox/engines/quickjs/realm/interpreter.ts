import { AT_CURSOR, FIXED_EPOCH_MS } from "../../../files/requests.js";
import { AddressSpace, cString } from "../../wasm/realm/address-space.js";
import { CHANNEL, type Host, type ImportTable } from "../../wasm/realm/host.js";
import { sealedImports } from "../../wasm/realm/seal.js";
import type { CApi, Handle } from "./c-api.js";
import { linkExtensions } from "./extensions.js";
import { Handles, OutOfMemory } from "./handles.js";
import { type NativeCalls, nativeCalls, type Rejections } from "./native-calls.js";

const CLOCK_REALTIME = 0;
/** QuickJS throws a `RangeError` once only this much of the C stack is left. */
const STACK_RESERVE_BYTES = 96 * 2 ** 10;
/** The base has this much free memory, so that a small call neither grows the instance nor collects garbage. */
const FREE_BYTES = 256 * 2 ** 10;
/** A native's name in QuickJS is one letter, which gives its place. */
const FIRST_NAME = "A".charCodeAt(0);

/** One instance of QuickJS, in the shape of a worker's `Interpreter`. */
export class Interpreter {
  readonly stack: { readonly start: number; readonly end: number };
  readonly keepsState = false;
  /** Its allocator takes the end of memory for the end of its heap. */
  readonly allowsSpareMemory = false;
  readonly #api: CApi;
  readonly #host: Host;
  readonly #space = new AddressSpace(() => this.#api);
  readonly #handles = new Handles(this.#space);
  readonly #rejections: Rejections = new Map();
  readonly #natives: NativeCalls;
  readonly #startExtensions: () => void;
  /** The size of memory that the host has last allowed in this call. */
  #allowedBytes = 0;

  constructor(module: WebAssembly.Module, extensions: readonly WebAssembly.Module[], host: Host) {
    this.#host = host;
    this.#natives = nativeCalls(this.#space, host, this.#rejections);
    this.#api = new WebAssembly.Instance(module, sealedImports(module, this.#imports())).exports as CApi;
    this.stack = { start: 0, end: this.#api.__stack_pointer.value };
    this.#startExtensions = linkExtensions(this.#api, extensions);
  }

  get memory(): ArrayBuffer {
    return this.#api.memory.buffer;
  }

  get heapEnd(): number {
    return this.memory.byteLength;
  }

  growTo(bytes: number): void {
    this.#space.growTo(bytes);
  }

  /** Starts QuickJS from nothing, and gives the guest's entry. Only the build does this: a worker loads the base. */
  boot(guest: string): Handle {
    const [api, handles] = [this.#api, this.#handles];
    api._initialize();
    if (api.qjs_init() !== 0) throw new Error("QuickJS did not start");
    this.#startExtensions();
    api.qjs_set_max_stack_size(this.stack.end - STACK_RESERVE_BYTES);
    // The guest takes these, and removes them from the global object.
    for (const [index, name] of Object.keys(this.#natives).entries()) {
      const native = api.qjs_new_host_function(this.#allocate(String.fromCharCode(FIRST_NAME + index)), 1, 0);
      api.qjs_set_prop_value(api.qjs_get_global(), handles.newString(`native ${name}`), native);
    }
    const source = cString(guest);
    const address = this.#allocate(guest);
    const entry = api.qjs_eval(address, source.length - 1, this.#allocate("<sandbox>"), 0);
    if (api.qjs_is_exception(entry)) throw new Error(handles.textOf(api.qjs_get_exception()));
    this.#space.bytes(address, source.length).fill(0);
    api.free(address);
    api.qjs_set_interrupt_handler(1);
    api.qjs_set_promise_rejection_handler(1);
    api.qjs_run_gc();
    api.qjs_set_gc_threshold(api.qjs_get_allocated_size() + FREE_BYTES);
    api.free(api.malloc(FREE_BYTES));
    return entry;
  }

  call(entry: Handle): void {
    const api = this.#api;
    // This is the module's only mutable global, and a trap leaves it changed.
    api.__stack_pointer.value = this.stack.end;
    this.#rejections.clear();
    this.#allowedBytes = this.heapEnd;
    api.qjs_set_memory_limit(this.#host.memoryLimit(0) - this.stack.end);
    try {
      const result = api.qjs_call(entry, entry, 0, 0);
      if (api.qjs_is_exception(result)) this.#failWith(api.qjs_get_exception());
      api.qjs_free_value(result);
    } catch (error) {
      if (!(error instanceof OutOfMemory)) throw error;
      this.#host.write(CHANNEL.answer, AT_CURSOR, cString("M"));
    }
  }

  #failWith(error: Handle): never {
    throw this.#api.qjs_is_uncatchable_error(error) ? new OutOfMemory() : new Error("it could not finish the call");
  }

  #imports(): ImportTable {
    const [space, host, rejections] = [this.#space, this.#host, this.#rejections];
    const natives = Object.values(this.#natives);
    return {
      host_call: (name: number, _length: number, _receiver: Handle, count: number, args: number) => {
        const handles: Handle[] = [];
        for (let index = 0; index < count; index++) handles.push(space.word(args + 4 * index));
        const native = natives[space.view.getUint8(name >>> 0) - FIRST_NAME];
        return native?.(...handles) ?? this.#api.qjs_get_undefined();
      },
      host_promise_rejection: (promise: Handle, reason: Handle, isHandled: number) => {
        const address = this.#api.qjs_get_value_ptr(promise);
        if (!isHandled) return void rejections.set(address, [promise, reason]);
        for (const handle of [promise, reason, ...(rejections.get(address) ?? [])]) this.#api.qjs_free_value(handle);
        rejections.delete(address);
      },
      /** The module grows its memory without asking, so the host is told whenever QuickJS polls. */
      host_interrupt: () => {
        const bytes = this.heapEnd;
        if (bytes > this.#allowedBytes && bytes > host.memoryLimit(bytes)) throw new OutOfMemory();
        this.#allowedBytes = bytes;
        return 0;
      },
      host_get_timezone_offset: () => 0,
      random_get(into: number, length: number) {
        host.fillRandom(space.bytes(into, length));
        return 0;
      },
      /** QuickJS cannot report a failure here, so the guest's `Date` does. */
      clock_time_get(clock: number, _precision: bigint, into: number) {
        const timeMs = clock === CLOCK_REALTIME ? (host.wallClockMs() ?? FIXED_EPOCH_MS) : host.monotonicMs();
        space.setTime(into, timeMs);
        return 0;
      },
    };
  }

  #allocate(text: string): number {
    const bytes = cString(text);
    const address = this.#handles.allocate(bytes.length);
    this.#space.bytes(address, bytes.length).set(bytes);
    return address;
  }
}
