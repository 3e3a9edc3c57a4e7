import { marksAddress } from "../../runtime/sandbox/engines/pyodide/realm/write-marks.js";
import { sealedImports } from "../../runtime/sandbox/engines/wasm/realm/seal.js";
import { markWrites } from "./mark-writes.js";
import { EditedModule } from "./module.js";
import { callWithoutTrampoline } from "./trampoline.js";

/**
 * Pyodide's module, as the workers run it. Its data, its table and what it computes are unchanged, so a base or an
 * image is good for every patch of the same module.
 */
export function patchPython(bytes: Uint8Array): Buffer {
  const module = new EditedModule(bytes);
  callWithoutTrampoline(module);
  markWrites(module, marksAddress(stackEndOf(bytes)));
  return module.bytes();
}

function stackEndOf(bytes: Uint8Array): number {
  const module = new WebAssembly.Module(bytes);
  const { exports } = new WebAssembly.Instance(module, sealedImports(module, {}));
  return (exports as { __stack_high: WebAssembly.Global }).__stack_high.value;
}
