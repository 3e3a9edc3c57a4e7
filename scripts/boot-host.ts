import { randomFillSync } from "node:crypto";
import { NO_BYTES } from "../runtime/sandbox/engines/frame.js";
import type { Host } from "../runtime/sandbox/engines/wasm/realm/host.js";
import { FileSystem, INITIAL_FILES } from "../runtime/sandbox/files/file-system.js";
import type { HostFolder } from "../runtime/sandbox/files/host-volume.js";
import { serveFile } from "../runtime/sandbox/files/serve.js";

/** Serves an interpreter that boots in this process, on the same file system as a worker's. */
export function bootHost(folders: Readonly<Record<string, HostFolder>>): Host {
  const grants = { folders: new Map(Object.entries(folders)), clock: false, tmpBytes: 0 };
  const files = new FileSystem(grants, INITIAL_FILES);
  return {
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
}
