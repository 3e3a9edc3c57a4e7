// The main thread compiles the interpreter while the thread that will run it starts.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startThread } from "../../wasm/worker/start-thread.js";
import { trimmedInPlace } from "./trimmed-module.js";

/** What the thread is sent. */
export interface CompiledPython {
  readonly module: WebAssembly.Module;
  readonly bytes: Uint8Array;
}

const thread = startThread();
const [, packageFolder] = process.argv.slice(2);
const whole = readFileSync(join(__dirname, "python.wasm"));
const bytes = packageFolder ? whole : trimmedInPlace(whole);
// The bytes are handed over, since this thread will never make enough garbage to free them.
thread.postMessage({ module: new WebAssembly.Module(bytes), bytes } satisfies CompiledPython, [whole.buffer]);
