import { MAX_PACKAGE_BASE_BYTES, type WorkerBase } from "../base-parts.js";
import type { WorkerProcess } from "./worker-process.js";

/** The interpreter's own share of memory, with room to spare. */
const INTERPRETER_BYTES = 64 * 2 ** 20;

/** What a call needs of the worker that runs it. */
export interface WorkerNeed {
  readonly memoryBytes: number;
  readonly base: WorkerBase;
  /** A worker that already holds this image is preferred. */
  readonly image?: object | undefined;
}

/** A process's cap is fixed when it starts, so similar limits share one. Each call also has its exact limit. */
export function memoryCapFor({ memoryBytes, base }: WorkerNeed): number {
  const baseBytes = INTERPRETER_BYTES + (base.packages ? MAX_PACKAGE_BASE_BYTES : 0);
  return Math.min(2 ** Math.max(28, Math.ceil(Math.log2(memoryBytes))) + baseBytes, 2 ** 32);
}

export function suits(worker: WorkerProcess, need: WorkerNeed): boolean {
  const [has, wants] = [worker.base, need.base];
  return (
    worker.memoryCap === memoryCapFor(need) &&
    has.program === wants.program &&
    has.stock.hash === wants.stock.hash &&
    has.packages?.folder === wants.packages?.folder &&
    has.packages?.imports.hash === wants.packages?.imports.hash
  );
}
