// The thread that runs the guest: one call after another, for as long as the parent lives.

import { parentPort } from "node:worker_threads";
import { messageOf } from "../../../../core/error.js";
import { NO_BYTES } from "../../frame.js";
import type { CallMessage, Ending } from "../protocol.js";
import type { Host } from "../realm/host.js";
import type { Interpreter } from "../realm/interpreter.js";
import type { Base } from "./base.js";
import { type CallState, createHost } from "./call-host.js";
import { Heap } from "./heap.js";
import { diverged, Journal, journalBytes } from "./journal.js";
import { OutputBuffer } from "./output.js";
import { journalled, LiveOutside } from "./outside.js";
import { ParentFiles } from "./parent-files.js";
import { receiveInParts, send } from "./pipe.js";

/** By the first byte of the guest's answer. The rest is the output value. */
const ENDINGS: Readonly<Record<string, Ending>> = { S: "success", E: "exception", M: "memory" };

const files = new ParentFiles();
let output = OutputBuffer.withCapacity(0);
let call: CallState;
let base: Base;
let heap: Heap;

/** What this thread's interpreters are linked to. */
export const host: Host = createHost(() => call);

export function serveCalls(from: Base, instantiate: () => Interpreter): never {
  base = from;
  heap = new Heap(base, instantiate);
  send({ kind: "ready" });
  for (;;) {
    const { message, take } = receiveInParts<CallMessage>();
    const live = new LiveOutside(message.request, files, message.monotonicMs);
    call = begin(message, live);
    const { ending, detail, value } = run(live, take);
    files.settle();
    send({ kind: "result", ending, detail, captured: output.captured(), heldBytes: heldBytes() }, value);
    // The main thread must never report this call's output as the next one's.
    output.reset(0);
    if (message.save && (ending === "success" || ending === "exception")) {
      heap.save(message.layerBytes, (layer, facts) => send({ kind: "layer", ...facts, heldBytes: heldBytes() }, layer));
    } else {
      heap.reset();
    }
  }
}

function heldBytes(): number {
  return heap.heldBytes + journalBytes();
}

function begin(message: CallMessage, outside: LiveOutside): CallState {
  if (output.capacity < message.outputBytes) {
    output = OutputBuffer.withCapacity(message.outputBytes);
    parentPort?.postMessage(output.shared);
  }
  output.reset(message.outputBytes);
  return {
    message,
    output,
    memoryLimit: base.manifest.heapEnd + message.memoryBytes,
    outside,
    reportedBytes: base.manifest.heapEnd,
    inbox: NO_BYTES,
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
  if (start === "base") heap.interpreter.forgetRandomState?.();
}

/** Prepares the call to run. It gives the journal of one that may pause. */
function load(live: LiveOutside, take: (target: Uint8Array) => Uint8Array): Journal | undefined {
  const { message } = call;
  const parts = message.journal?.map((size) => take(new Uint8Array(size)));
  restore(message, take);
  const journal = parts && new Journal(parts);
  const reportLoaded = (): void => {
    live.resetClock();
    send({ kind: "loaded", heldBytes: heldBytes() });
  };
  if (journal) call.outside = journalled(live, journal, reportLoaded);
  if (typeof message.start === "object" && !journal?.isReplaying) reportLoaded();
  call.inbox = call.outside.request();
  return journal;
}

function run(
  live: LiveOutside,
  take: (target: Uint8Array) => Uint8Array,
): { ending: Ending; detail: string; value?: Uint8Array } {
  let journal: Journal | undefined;
  try {
    journal = load(live, take);
    heap.interpreter.call(base.manifest.entry);
    if (journal?.isReplaying) throw diverged();
    if (heap.interpreter.heapEnd > call.memoryLimit) return { ending: "memory", detail: "" };
    const ending = ENDINGS[call.answer?.toString("latin1", 0, 1) ?? ""];
    if (!ending || !call.answer) return { ending: "crash", detail: "it gave no answer" };
    return { ending, detail: "", value: ending === "success" ? call.answer.subarray(1) : NO_BYTES };
  } catch (error) {
    if (journal && live.hasPaused) return { ending: "paused", detail: "", value: journal.finish() };
    // An error from the realm is no instance of this thread's `Error`.
    return { ending: call.memoryRefused ? "memory" : "crash", detail: messageOf(error).replace(/^Error: /, "") };
  }
}
