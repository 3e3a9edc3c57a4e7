import { WASM_PAGE_BYTES } from "../../wasm/realm/address-space.js";
import type { CApi } from "./c-api.js";

/** Each extension has this much room for its data and its functions, which is more than any of them asks for. */
const DATA_BYTES = 4096;
const TABLE_SLOTS = 32;

/**
 * Links quickjs-wasi's own C libraries to the interpreter, and to nothing else. Their places depend only on their
 * order, so they are the same in every instance. Gives the function that adds their globals, which only a boot calls.
 */
export function linkExtensions(api: CApi, modules: readonly WebAssembly.Module[]): () => void {
  const dataStart = api.memory.grow(1) * WASM_PAGE_BYTES;
  const linked = modules.map((module, index) => {
    const tableStart = api.__indirect_function_table.grow(TABLE_SLOTS);
    const places = { __memory_base: constant(dataStart + index * DATA_BYTES), __table_base: constant(tableStart) };
    const { exports } = new WebAssembly.Instance(module, { env: Object.setPrototypeOf(places, api) });
    return exports as Record<string, (...args: number[]) => number>;
  });
  return () => {
    for (const { __wasm_apply_data_relocs: relocate, ...others } of linked) {
      relocate?.();
      const [start] = Object.values(others);
      if (start?.(api.qjs_get_context_ptr(), api.qjs_get_runtime_ptr()) !== 0) throw new Error("an extension failed");
    }
  };
}

function constant(value: number): WebAssembly.Global {
  return new WebAssembly.Global({ value: "i32", mutable: false }, value);
}
