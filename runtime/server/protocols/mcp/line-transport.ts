import type { Readable, Writable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import {
  type JSONRPCMessage,
  ProtocolErrorCode,
  parseJSONRPCMessage,
  type Transport,
} from "@modelcontextprotocol/server";
import type { HttpError } from "../../failure.js";
import type { ServerLimits } from "../../limits.js";
import { type Body, checkSize, parseBody } from "../../request/body.js";
import { errorMessage } from "./errors.js";

const NEWLINE = 10;

/** MCP's stdio transport, under the server's limits. The SDK's own leaves a line that it cannot read unanswered. */
export class LineTransport implements Transport {
  onmessage: Transport["onmessage"];
  onclose: Transport["onclose"];

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
    private readonly limits: ServerLimits,
  ) {}

  async start(): Promise<void> {}

  /** Delivers each message, and resolves when the input ends or is destroyed. */
  async readAll(): Promise<void> {
    let pieces: Buffer[] = [];
    let size = 0;
    const add = (piece: Buffer): void => {
      size += piece.length;
      if (size <= this.limits.bodyBytes) pieces.push(piece);
    };
    this.input.on("data", (chunk: Buffer) => {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
        add(chunk.subarray(start, end));
        this.#receive(Buffer.concat(pieces), size);
        [pieces, size, start] = [[], 0, end + 1];
      }
      add(chunk.subarray(start));
    });
    await new Promise((ended) => this.input.once("end", ended).once("close", ended).once("error", ended));
    // The last requests are answered, if they wait for nothing.
    await setImmediate();
  }

  send(message: object): Promise<void> {
    return new Promise((written) => this.output.write(`${JSON.stringify(message)}\n`, () => written()));
  }

  async close(): Promise<void> {
    this.onclose?.();
  }

  #receive(line: Buffer, size: number): void {
    const { bodyBytes, depth } = this.limits;
    let body: Body;
    try {
      checkSize("the message", size, bodyBytes);
      if (line.every((byte) => byte <= 32)) return;
      body = parseBody(line, { depth, values: bodyBytes });
    } catch (error) {
      return void this.send(errorMessage(error as HttpError));
    }
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(body);
    } catch {
      const id = typeof body.id === "string" || typeof body.id === "number" ? body.id : null;
      const error = { code: ProtocolErrorCode.InvalidRequest, message: "the line is not a JSON-RPC 2.0 message" };
      return void this.send({ jsonrpc: "2.0", id, error });
    }
    this.onmessage?.(message);
  }
}
