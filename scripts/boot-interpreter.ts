import { randomFillSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../runtime/sandbox/engines/pyodide/realm/host.js";
import type { Interpreter } from "../runtime/sandbox/engines/pyodide/realm/interpreter.js";
import { loadInterpreterClass } from "../runtime/sandbox/engines/pyodide/worker/realm.js";
import { FileSystem, INITIAL_FILES } from "../runtime/sandbox/files/file-system.js";
import type { HostFolder } from "../runtime/sandbox/files/host-volume.js";
import { serveFile } from "../runtime/sandbox/files/serve.js";
import { NO_BYTES } from "../runtime/sandbox/frame.js";

/** Starts CPython in this process, under the same seal and on the same file system as a worker's. */
export function bootInterpreter(sandboxFolder: string, folders: Readonly<Record<string, HostFolder>>): Interpreter {
  const grants = { folders: new Map(Object.entries(folders)), clock: false, tmpBytes: 0 };
  const files = new FileSystem(grants, INITIAL_FILES);
  const host: Host = {
    file: (operation, args) => JSON.stringify(serveFile(files, operation, JSON.parse(args), NO_BYTES).message),
    read(fd, position, into) {
      const { message, bytes } = serveFile(files, "read", [fd, into.length, position], NO_BYTES);
      into.set(bytes);
      return Number(message);
    },
    write(fd, position, bytes) {
      const { message } = serveFile(files, "write", [fd, position], bytes);
      if (typeof message === "number") return message;
      process.stderr.write(Buffer.from(bytes));
      return bytes.length;
    },
    wallClockMs: Date.now,
    monotonicMs: () => 0,
    sleep() {
      throw new Error("nothing may sleep while the sandbox is built");
    },
    fillRandom: (into) => void randomFillSync(into),
    memoryLimit: () => 2 ** 30,
  };
  const module = new WebAssembly.Module(readFileSync(join(sandboxFolder, "python.wasm")));
  const interpreter = new (loadInterpreterClass(sandboxFolder))(module, host);
  interpreter.boot();
  return interpreter;
}
