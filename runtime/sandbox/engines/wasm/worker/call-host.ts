import { MAX_TRANSFER_BYTES } from "../../../files/requests.js";
import type { CallMessage } from "../protocol.js";
import { CHANNEL, type Host } from "../realm/host.js";
import type { OutputBuffer } from "./output.js";
import type { Outside } from "./outside.js";
import { send } from "./pipe.js";

const GROWTH_STEP_BYTES = 32 * 2 ** 20;

/** What one call has been given, and what it has done so far. */
export interface CallState {
  readonly message: CallMessage;
  readonly output: OutputBuffer;
  readonly memoryLimit: number;
  outside: Outside;
  /** What the guest has yet to read: the request at first, and then each host function's reply. */
  inbox: Uint8Array;
  /** The size of memory that the parent was last told of. */
  reportedBytes: number;
  answer?: Buffer;
  memoryRefused?: boolean;
}

/** Serves the realm on behalf of whichever call is running. */
export function createHost(call: () => CallState): Host {
  return {
    file: (operation, args) => call().outside.file(operation, args),

    read(fd, position, into) {
      if (fd !== CHANNEL.inbox) return call().outside.read(fd, position, into);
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
        call().inbox = call().outside.exchange(bytes);
      } else {
        const part = bytes.length > MAX_TRANSFER_BYTES ? bytes.subarray(0, MAX_TRANSFER_BYTES) : bytes;
        const reply: number | { stream: 1 | 2 } = JSON.parse(call().outside.file("write", `[${fd},${position}]`, part));
        if (typeof reply === "number") return reply;
        call().output.append(reply.stream, bytes);
      }
      return bytes.length;
    },

    wallClockMs: () => (call().message.clock ? call().outside.wallClockMs() : undefined),
    monotonicMs: () => call().outside.monotonicMs(),
    sleep: (ms) => call().outside.sleep(ms),
    fillRandom: (into) => call().outside.fillRandom(into),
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
