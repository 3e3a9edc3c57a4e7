import { AT_CURSOR } from "../../../files/requests.js";
import type { AddressSpace } from "../../wasm/realm/address-space.js";
import { whenReady } from "../../wasm/realm/file-calls.js";
import { CHANNEL, type Host } from "../../wasm/realm/host.js";
import type { LocaleOperation, Natives } from "../natives.js";
import { prepareScript } from "../source/script.js";
import type { CApi, Handle } from "./c-api.js";
import { Handles } from "./handles.js";
import { applyLocale } from "./locales.js";
import { nearestPaths } from "./nearest.js";

/** Each borrows its arguments, and gives a handle that QuickJS frees, or `THROWN`, or nothing for `undefined`. */
export type NativeCalls = Readonly<Record<keyof Natives, (...args: Handle[]) => Handle | undefined>>;

/** The reasons of the rejections that nothing has handled yet, by their promises' addresses. */
export type Rejections = Map<number, readonly [promise: Handle, reason: Handle]>;

const THROWN = 0;
/** JS_EVAL_FLAG_ASYNC, which lets a script use `await` at its top level. */
const EVAL_ASYNC = 1 << 7;
/** Where the pinned build's `JSContext` holds the eight bytes from which `Math.random` draws. */
const RANDOM_STATE_OFFSET = 280;
const FIRST_READ_BYTES = 4096;

/** The realm's side of `Natives`. Their order is part of the guest's protocol, so a new one goes last. */
export function nativeCalls(space: AddressSpace<CApi>, host: Host, rejections: Rejections): NativeCalls {
  const { api } = space;
  const handles = new Handles(space);
  const numberOf = (handle: Handle): number => api().qjs_get_float64(handle);

  function raise(error: Handle): Handle {
    api().qjs_free_value(api().qjs_throw(error));
    return THROWN;
  }

  /** The guest must see every error that leaves the code, even one that the code could not catch. */
  function passOnException(): Handle {
    const error = api().qjs_get_exception();
    api().JS_ClearUncatchableError(api().qjs_get_context_ptr(), handles.valueAt(error));
    raise(error);
    api().qjs_free_value(error);
    return THROWN;
  }

  return {
    file(operation, args) {
      const request = [handles.textOf(operation), handles.textOf(args)] as const;
      return handles.newString(host.file(...request));
    },
    read(fd, position, into) {
      return api().qjs_new_number(host.read(numberOf(fd), numberOf(position), handles.bytesOf(into)));
    },
    write(fd, position, data) {
      const write = (bytes: Uint8Array): number => whenReady(() => host.write(numberOf(fd), numberOf(position), bytes));
      const count = api().qjs_is_string(data)
        ? handles.withUtf8(data, (address, length) => write(space.bytes(address, length)))
        : write(handles.bytesOf(data));
      return api().qjs_new_number(count);
    },
    receive() {
      let [address, length] = [0, 0];
      for (let size = FIRST_READ_BYTES; ; size *= 2) {
        address = handles.allocate(size, address);
        length += host.read(CHANNEL.inbox, AT_CURSOR, space.bytes(address + length, size - length));
        if (length < size) break;
      }
      const text = api().qjs_new_string(address, length);
      api().free(address);
      return text;
    },
    sleep: (ms) => void host.sleep(numberOf(ms)),
    fillRandom: (into) => void host.fillRandom(handles.bytesOf(into)),
    reseed: () => void host.fillRandom(space.bytes(api().qjs_get_context_ptr() + RANDOM_STATE_OFFSET, 8)),
    prepare(code, permanent) {
      const script = prepareScript(handles.textOf(code), JSON.parse(handles.textOf(permanent)));
      return handles.newString(JSON.stringify(script));
    },
    evaluate(script, file) {
      const result = handles.withUtf8(script, (text, length) =>
        handles.withUtf8(file, (name) => api().qjs_eval(text, length, name, EVAL_ASYNC)),
      );
      if (!api().qjs_is_exception(result)) return result;
      api().qjs_free_value(result);
      return passOnException();
    },
    runJobs() {
      const runJob = api().qjs_execute_pending_job;
      let status = runJob();
      while (status > 0) status = runJob();
      return status < 0 ? passOnException() : undefined;
    },
    throwUnhandled() {
      const unhandled = [...rejections.values()];
      rejections.clear();
      const result = unhandled[0] && raise(unhandled[0][1]);
      for (const handle of unhandled.flat()) api().qjs_free_value(handle);
      return result;
    },
    unwind(error) {
      api().JS_SetUncatchableError(api().qjs_get_context_ptr(), handles.valueAt(error));
      return raise(error);
    },
    lexicalScope: () => api().qjs_get_global_lexical_object(),
    locale(operation, settings, value, other) {
      const texts = [handles.textOf(settings), handles.textOf(value), handles.textOf(other)] as const;
      return handles.newString(applyLocale(handles.textOf(operation) as LocaleOperation, ...texts));
    },
    nearest(name, paths) {
      return handles.newString(JSON.stringify(nearestPaths(handles.textOf(name), JSON.parse(handles.textOf(paths)))));
    },
    promiseState: (promise) => api().qjs_new_number(api().qjs_promise_state(promise)),
    promiseResult: (promise) => api().qjs_promise_result(promise),
  };
}
