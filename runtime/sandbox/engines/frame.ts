export const NO_BYTES: Uint8Array = new Uint8Array(0);

/** What passes between the host and an engine's process: a message in JSON, and raw bytes beside it. */
export interface Frame<Message> {
  readonly message: Message;
  readonly bytes: Uint8Array;
}

export const FRAME_HEADER_BYTES = 8;

/** Everything in a frame that comes before its bytes. */
export function frameHead(message: unknown, byteCount: number): Buffer {
  const text = JSON.stringify(message);
  const textBytes = Buffer.byteLength(text);
  const head = Buffer.allocUnsafe(FRAME_HEADER_BYTES + textBytes);
  head.writeUInt32LE(textBytes, 0);
  head.writeUInt32LE(byteCount, 4);
  head.write(text, FRAME_HEADER_BYTES);
  return head;
}
