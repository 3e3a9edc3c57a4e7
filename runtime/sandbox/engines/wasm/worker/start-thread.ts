// A worker's main thread stays free, so that it can end the process whatever the code is doing.

import { writeSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { OutputBuffer } from "./output.js";

/** CPython recurses on the native stack, and V8's default ends near a depth of 700. */
const STACK_MB = 256;

function die(): void {
  process.kill(process.pid, "SIGKILL");
}

function lastWords(fd: number, text: string): void {
  try {
    const bytes = Buffer.from(text);
    for (let sent = 0; sent < bytes.length; ) sent += writeSync(fd, bytes, sent);
  } finally {
    die();
  }
}

/** The process's arguments are the folders of the stock base and, if there is one, of a package set and its imports. */
export function startThread(): Worker {
  let output = OutputBuffer.withCapacity(0);
  const workerData = [__dirname, ...process.argv.slice(2)];
  const thread = new Worker(join(__dirname, "thread.cjs"), { workerData, resourceLimits: { stackSizeMb: STACK_MB } })
    .on("message", (shared: SharedArrayBuffer) => {
      output = new OutputBuffer(shared);
    })
    .on("error", (error) => lastWords(2, error.message));

  // The parent writes here to stop a call. The stream ends when the parent does, however it dies.
  process.stdin
    .on("data", () => lastWords(1, JSON.stringify(output.captured())))
    .on("end", die)
    .on("error", die);
  return thread;
}
