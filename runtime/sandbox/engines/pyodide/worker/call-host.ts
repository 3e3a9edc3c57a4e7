import { randomFillSync } from "node:crypto";
import { MAX_TRANSFER_BYTES } from "../../../files/requests.js";
import type { CallMessage } from "../protocol.js";
import type { Host } from "../realm/host.js";
import type { OutputBuffer } from "./output.js";
import type { ParentFiles } from "./parent-files.js";
import { receive, send } from "./pipe.js";

/** The descriptors of `_sandbox/channel.py`, above any that a file can have. */
const CHANNEL = { inbox: 1000, functionCall: 1001, answer: 1002 } as const;
const GROWTH_STEP_BYTES = 32 * 2 ** 20;
const NEVER_SIGNALLED = new Int32Array(new SharedArrayBuffer(4));

/** What one call has been given, and what it has done so far. */
export interface CallState {
  readonly message: CallMessage;
  readonly output: OutputBuffer;
  readonly memoryLimit: number;
  /** Added to this process's monotonic clock, it gives the session's. */
  readonly clockOffsetMs: number;
  /** What Python has yet to read: the request at first, and then each host function's reply. */
  inbox: Uint8Array;
  /** The size of memory that the parent was last told of. */
  reportedBytes: number;
  answer?: Buffer;
  memoryRefused?: boolean;
}

/** Serves the realm on behalf of whichever call is running. */
export function createHost(call: () => CallState, files: ParentFiles): Host {
  return {
    file: (operation, args) => JSON.stringify(files.request(operation, JSON.parse(args))),

    read(fd, position, into) {
      if (fd !== CHANNEL.inbox) return files.read(fd, position, into);
      const served = call().inbox.subarray(0, into.length);
      into.set(served);
      call().inbox = call().inbox.subarray(served.length);
      return served.length;
    },

    write(fd, position, bytes) {
      if (fd === 1 || fd === 2) {
        call().output.append(fd, bytes);
      } else if (fd === CHANNEL.answer) {
        call().answer = Buffer.from(bytes);
      } else if (fd === CHANNEL.functionCall) {
        // The function may change a file that has been read ahead.
        files.settle();
        send({ kind: "function" }, bytes);
        call().inbox = receive().bytes;
      } else {
        const part = bytes.subarray(0, MAX_TRANSFER_BYTES);
        const reply = files.request("write", [fd, position], part) as number | { stream: 1 | 2 };
        if (typeof reply === "number") return reply;
        call().output.append(reply.stream, bytes);
      }
      return bytes.length;
    },

    wallClockMs: () => (call().message.clock ? Date.now() : undefined),
    monotonicMs: () => call().clockOffsetMs + performance.now(),
    sleep(ms) {
      Atomics.wait(NEVER_SIGNALLED, 0, 0, ms);
    },
    fillRandom(into) {
      randomFillSync(into);
    },
    memoryLimit(bytes) {
      if (bytes > call().memoryLimit) call().memoryRefused = true;
      else reportGrowth(call(), bytes);
      return call().memoryLimit;
    },
  };
}

function reportGrowth(call: CallState, bytes: number): void {
  if (bytes < call.reportedBytes + GROWTH_STEP_BYTES) return;
  call.reportedBytes = bytes;
  const { memoryBytes, save } = call.message;
  const grownBytes = bytes - (call.memoryLimit - memoryBytes);
  // A session that is saved is held twice: as it is, and as it was last saved.
  send({ kind: "grew", heldBytes: save ? 2 * grownBytes : grownBytes });
}
