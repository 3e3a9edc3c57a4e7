// The thread that runs Python: one call after another, for as long as the parent lives.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../../../core/error.js";
import { NO_BYTES } from "../../../frame.js";
import type { CallMessage, Ending } from "../protocol.js";
import type { LinkPlan } from "../realm/link-plan.js";
import { readBase } from "./base.js";
import { type CallState, createHost } from "./call-host.js";
import { Heap } from "./heap.js";
import { OutputBuffer } from "./output.js";
import { readPackageBase } from "./package-base.js";
import { ParentFiles } from "./parent-files.js";
import { receiveInParts, send } from "./pipe.js";
import { loadInterpreterClass } from "./realm.js";
import { planLinking } from "./side-modules.js";

/** By the first byte of Python's answer. The rest is the output value. */
const ENDINGS: Readonly<Record<string, Ending>> = { S: "success", E: "exception", M: "memory" };

const [folder, stockFolder, packageFolder, importsFolder]: [string, string, string?, string?] = workerData;
const stock = readBase(stockFolder);
const { module, plan } = compile();
const Interpreter = loadInterpreterClass(folder);
const files = new ParentFiles();
let call: CallState;
let output = OutputBuffer.withCapacity(0);
const host = createHost(() => call, files);
const instantiate = (): InstanceType<typeof Interpreter> => new Interpreter(module, host, plan);
const base = importsFolder && plan ? readPackageBase(stock, importsFolder, plan.memoryEnd, instantiate()) : stock;
const heap = new Heap(base, instantiate);

function compile(): { module: WebAssembly.Module; plan: LinkPlan | undefined } {
  const bytes = readFileSync(join(folder, "python.wasm"));
  return {
    module: new WebAssembly.Module(bytes),
    plan: packageFolder ? planLinking(packageFolder, stock, bytes) : undefined,
  };
}

function begin(message: CallMessage): CallState {
  if (output.capacity < message.outputBytes) {
    output = OutputBuffer.withCapacity(message.outputBytes);
    parentPort?.postMessage(output.shared);
  }
  output.reset(message.outputBytes);
  return {
    message,
    output,
    memoryLimit: base.manifest.heapEnd + message.memoryBytes,
    clockOffsetMs: message.monotonicMs - performance.now(),
    reportedBytes: base.manifest.heapEnd,
    inbox: Buffer.from(message.request),
  };
}

/** Loads the call's image from the pipe, one layer at a time. */
function restore({ start }: CallMessage, take: (target: Uint8Array) => Uint8Array): void {
  if (start === "resident") return;
  const { layerSizes = [], expectedBytes = 0 } = start === "base" ? {} : start;
  const unread = layerSizes.toReversed();
  function* layers(): Generator<Uint8Array> {
    for (let size = unread.pop(); size !== undefined; size = unread.pop()) yield take(new Uint8Array(size));
  }
  try {
    heap.load(layers(), call.memoryLimit + 2 ** 16, expectedBytes);
  } finally {
    // After a damaged layer, the others are still in the pipe.
    for (const size of unread.toReversed()) take(new Uint8Array(size));
  }
  if (start === "base") heap.interpreter.forgetRandomState();
  else send({ kind: "loaded", heldBytes: heap.heldBytes });
}

function run(take: (target: Uint8Array) => Uint8Array): { ending: Ending; detail: string } {
  try {
    restore(call.message, take);
    heap.interpreter.call(base.manifest.entry);
    if (heap.interpreter.heapEnd > call.memoryLimit) return { ending: "memory", detail: "" };
    const ending = ENDINGS[call.answer?.toString("latin1", 0, 1) ?? ""];
    return ending ? { ending, detail: "" } : { ending: "crash", detail: "it gave no answer" };
  } catch (error) {
    // An error from the realm is no instance of this thread's `Error`.
    return { ending: call.memoryRefused ? "memory" : "crash", detail: messageOf(error).replace(/^Error: /, "") };
  }
}

send({ kind: "ready" });
for (;;) {
  const { message, take } = receiveInParts<CallMessage>();
  call = begin(message);
  const { ending, detail } = run(take);
  files.settle();
  const value = ending === "success" ? call.answer?.subarray(1) : NO_BYTES;
  send({ kind: "result", ending, detail, captured: output.captured(), heldBytes: heap.heldBytes }, value);
  // The main thread must never report this call's output as the next one's.
  output.reset(0);
  if (message.save && (ending === "success" || ending === "exception")) {
    heap.save(message.layerBytes, (layer, facts) =>
      send({ kind: "layer", ...facts, heldBytes: heap.heldBytes }, layer),
    );
  } else {
    heap.reset();
  }
}
