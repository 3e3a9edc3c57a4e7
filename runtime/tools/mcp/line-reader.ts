import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import { failedReply, MAX_MESSAGE_BYTES, malformedReply, readMessages, TOO_LARGE } from "./messages.js";

const NEWLINE = 10;
const EDGE_BYTES = 200;
/** Servers write a reply's id either before its result or after it. */
const ID_BEFORE_RESULT = /^\{[^{]*"id": ?(\d+),[^{]*"(?:result|error)":/;
const ID_AFTER_RESULT = /^\{[^{]*"(?:result|error)":.*"id": ?(\d+)(?:, ?"jsonrpc": ?"2\.0")?\}\s*$/s;

/** Reads a child's output, which has one message on each line. Lines that are no messages are passed over. */
export class LineReader {
  #pieces: Buffer[] = [];
  #bytes = 0;

  *read(chunk: Buffer): Generator<JSONRPCMessage> {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.#add(chunk.subarray(start, end));
      start = end + 1;
      yield* this.#endLine();
    }
    this.#add(chunk.subarray(start));
  }

  /** Of a line that is too long, only the two ends are kept. */
  #add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#bytes += piece.length;
    if (this.#bytes <= MAX_MESSAGE_BYTES) return;
    const line = Buffer.concat(this.#pieces);
    this.#pieces = [line.subarray(0, EDGE_BYTES), line.subarray(-EDGE_BYTES)];
  }

  #endLine(): JSONRPCMessage[] {
    const line = Buffer.concat(this.#pieces).toString();
    const isTooLarge = this.#bytes > MAX_MESSAGE_BYTES;
    this.#pieces = [];
    this.#bytes = 0;
    const messages = isTooLarge ? [] : readMessages(line);
    const id = messages.length === 0 ? replyId(line) : undefined;
    if (id === undefined) return messages;
    return [isTooLarge ? failedReply(id, TOO_LARGE) : malformedReply(id, line)];
  }
}

/** The request that an unreadable line answers, where one of its ends says so. */
function replyId(line: string): number | undefined {
  const ends = line.length > 2 * EDGE_BYTES ? line.slice(0, EDGE_BYTES) + line.slice(-EDGE_BYTES) : line;
  const match = ID_BEFORE_RESULT.exec(ends) ?? ID_AFTER_RESULT.exec(ends);
  return match && ends.includes('"jsonrpc"') ? Number(match[1]) : undefined;
}
