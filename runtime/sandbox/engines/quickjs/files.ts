/** The interpreter, and then its extensions in the order that they are linked. Each is its name in quickjs-wasi. */
export const MODULE_FILES = ["quickjs.wasm", "encoding.so", "structured-clone.so"] as const;

export const BASE_FILES: readonly string[] = ["base.json", "base.bin"];
