import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../../wasm/realm/host.js";
import { loadInterpreterClass } from "../../wasm/worker/realm.js";
import { MODULE_FILES } from "../files.js";
import type { Interpreter } from "../realm/interpreter.js";

/** Compiles the engine that lies in a folder, and gives a function that makes instances of it in a bare realm. */
export function compileEngine(folder: string, host: Host): () => Interpreter {
  const compile = (file: string): WebAssembly.Module => new WebAssembly.Module(readFileSync(join(folder, file)));
  const [main, ...others] = MODULE_FILES;
  const [module, extensions] = [compile(main), others.map(compile)];
  const RealmInterpreter = loadInterpreterClass<typeof Interpreter>(folder);
  return () => new RealmInterpreter(module, extensions, host);
}
