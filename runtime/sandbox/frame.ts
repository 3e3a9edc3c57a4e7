export const NO_BYTES: Uint8Array = new Uint8Array(0);

/** What passes between the host and an engine's process: a message in JSON, and raw bytes beside it. */
export interface Frame<Message> {
  readonly message: Message;
  readonly bytes: Uint8Array;
}
