import { readSync, writeSync } from "node:fs";
import { FRAME_HEADER_BYTES, type Frame, frameHead, NO_BYTES } from "../../frame.js";
import { PIPE_FD, type WorkerMessage } from "../protocol.js";

// The worker's end of the pipe blocks, because the guest's system calls do.

const inbox = Buffer.allocUnsafe(65_536);
const outbox = Buffer.allocUnsafe(inbox.length);

export function send(message: WorkerMessage, bytes: Uint8Array = NO_BYTES): void {
  sendAfter(frameHead(message, bytes.length), bytes);
}

/** For a message that is sent often, with other bytes each time. */
export function senderOf(message: WorkerMessage): (bytes: Uint8Array) => void {
  const head = frameHead(message, 0);
  return (bytes) => {
    head.writeUInt32LE(bytes.length, 4);
    sendAfter(head, bytes);
  };
}

function sendAfter(head: Buffer, bytes: Uint8Array): void {
  const length = head.length + bytes.length;
  if (length <= outbox.length) {
    outbox.set(head);
    outbox.set(bytes, head.length);
    writeAll(outbox, length);
  } else {
    for (const part of [head, bytes]) writeAll(part, part.length);
  }
}

function writeAll(bytes: Uint8Array, length: number): void {
  for (let sent = 0; sent < length; ) sent += writeSync(PIPE_FD, bytes, sent, length - sent);
}

/**
 * The parent sends one frame and then waits, so a read never takes in part of the next. The frame's bytes are put in
 * `into` when it is given.
 */
export function receive<Message>(into?: Uint8Array): Frame<Message> {
  const { message, byteCount, take } = receiveInParts<Message>();
  const bytes = byteCount === 0 ? NO_BYTES : take(into?.subarray(0, byteCount) ?? new Uint8Array(byteCount));
  return { message, bytes };
}

/** Sends a file request, and waits for its reply. */
export function ask<Reply>(
  operation: string,
  args: readonly unknown[],
  bytes?: Uint8Array,
  into?: Uint8Array,
): Frame<Reply> {
  send({ kind: "file", operation, args }, bytes);
  return receive<Reply>(into);
}

/** `take` fills its argument with the frame's next bytes. All of them must be taken before the next frame. */
export function receiveInParts<Message>(): {
  message: Message;
  byteCount: number;
  take(target: Uint8Array): Uint8Array;
} {
  const received = fill(inbox, 0, FRAME_HEADER_BYTES);
  const [textBytes, byteCount] = [inbox.readUInt32LE(0), inbox.readUInt32LE(4)];
  let early = inbox.subarray(FRAME_HEADER_BYTES, received);
  const take = (target: Uint8Array): Uint8Array => {
    const copied = early.copy(target);
    early = early.subarray(copied);
    fill(target, copied, target.length);
    return target;
  };
  const text = Buffer.allocUnsafe(textBytes);
  take(text);
  return { message: JSON.parse(text.toString()), byteCount, take };
}

function fill(target: Uint8Array, from: number, atLeast: number): number {
  let filled = from;
  while (filled < atLeast) {
    const count = readSync(PIPE_FD, target, filled, target.length - filled, null);
    if (count === 0) throw new Error("the parent closed the pipe");
    filled += count;
  }
  return filled;
}
