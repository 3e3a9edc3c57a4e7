import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pyodideBuild } from "../../runtime/sandbox/engines/pyodide/build.js";
import { Interpreter } from "../../runtime/sandbox/engines/pyodide/realm/interpreter.js";
import { CHANNEL, type Host } from "../../runtime/sandbox/engines/wasm/realm/host.js";
import type { Span } from "../../runtime/sandbox/engines/wasm/realm/interpreter.js";
import { readBase } from "../../runtime/sandbox/engines/wasm/worker/base.js";
import { Heap } from "../../runtime/sandbox/engines/wasm/worker/heap.js";
import { DiskQuota } from "../../runtime/sandbox/files/disk-quota.js";
import { bootHost } from "../../scripts/boot-host.js";
import { folderWith } from "../sandbox/harness.js";

const SETUP = { env: { NAME: "value" }, clock: true, functions: {}, maxArgumentBytes: 0 };
let module: WebAssembly.Module;

/** The shipped interpreter in this process, where a test can see its memory. It can write in `/work`. */
export function pythonInProcess() {
  const folder = pyodideBuild().base.program;
  module ??= new WebAssembly.Module(readFileSync(join(folder, "python.wasm")));
  const files = bootHost({
    "/lib": { root: join(folder, "lib") },
    "/work": { root: folderWith(), quota: new DiskQuota(Number.POSITIVE_INFINITY, []) },
  });
  let [inbox, answer] = [Buffer.alloc(0), ""];
  const host: Host = {
    ...files,
    sleep() {},
    read(fd, position, into) {
      if (fd !== CHANNEL.inbox) return files.read(fd, position, into);
      const count = inbox.copy(into);
      inbox = inbox.subarray(count);
      return count;
    },
    write(fd, position, bytes) {
      if (fd !== CHANNEL.answer) return files.write(fd, position, bytes);
      answer = Buffer.from(bytes).toString();
      return bytes.length;
    },
  };
  const base = readBase(folder);
  const heap = new Heap(base, () => new Interpreter(module, host));
  return {
    heap,
    memory: () => Buffer.from(heap.interpreter.memory),
    /** The output of code that must succeed. A session's first call needs `isFirst`. */
    run(code: string, isFirst = false) {
      inbox = Buffer.from(JSON.stringify({ code, outputBytes: 1e6, last: false, setup: isFirst ? SETUP : undefined }));
      heap.interpreter.call(base.manifest.entry);
      if (!answer.startsWith("S")) throw new Error(`it failed: ${code}`);
      return JSON.parse(answer.slice(1));
    },
  };
}

/** The gaps between the spans in which memory has changed. Memory that has been added was zero. */
export function escapedWrites(before: Buffer, after: Buffer, spans: readonly Span[]): Span[] {
  const earlier = before.length < after.length ? Buffer.concat([before], after.length) : before;
  const gaps = [...spans, { start: after.length }].map(({ start }, at) => ({
    start: spans[at - 1]?.end ?? 0,
    end: start,
  }));
  return gaps.filter(({ start, end }) => !earlier.subarray(start, end).equals(after.subarray(start, end)));
}
