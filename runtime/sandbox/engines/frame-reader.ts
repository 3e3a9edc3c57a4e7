import { isRecord } from "../../values/json.js";
import type { Frame } from "./frame.js";
import { FRAME_HEADER_BYTES } from "./frame.js";

export type UntrustedFrame = Frame<Record<string, unknown>>;

export interface FrameLimits {
  readonly messageBytes: number;
  readonly rawBytes: number;
}

/** Cuts a process's stream into frames. It throws at one that is too large, before holding any of it. */
export class FrameReader {
  readonly #header = Buffer.alloc(FRAME_HEADER_BYTES);
  #target = this.#header;
  #filled = 0;

  *read(data: Buffer, limits: () => FrameLimits): Generator<UntrustedFrame> {
    for (let offset = 0; offset < data.length; ) {
      const copied = data.copy(this.#target, this.#filled, offset);
      offset += copied;
      this.#filled += copied;
      if (this.#filled < this.#target.length) return;
      this.#filled = 0;

      const [messageBytes, rawBytes] = [this.#header.readUInt32LE(0), this.#header.readUInt32LE(4)];
      if (this.#target === this.#header) {
        if (messageBytes > limits().messageBytes || rawBytes > limits().rawBytes)
          throw new Error("a frame is too large");
        this.#target = Buffer.allocUnsafe(messageBytes + rawBytes);
        continue;
      }
      const body = this.#target;
      this.#target = this.#header;
      const message: unknown = JSON.parse(body.toString("utf8", 0, messageBytes));
      if (!isRecord(message)) throw new Error("a frame holds no message");
      yield { message, bytes: body.subarray(messageBytes) };
    }
  }
}
