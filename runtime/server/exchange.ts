import type { IncomingMessage } from "node:http";
import type { Context } from "hono";
import type { Access } from "./access.js";
import { type Body, checkSize, parseBody, readBytes, type ShapeLimits } from "./body.js";
import type { Service } from "./service.js";

/** What `listen` takes straight from the socket, which costs far less than the same from a `Request`. */
export interface ClientSocket {
  readonly body: AsyncIterable<Uint8Array>;
  readonly signal: AbortSignal;
  disconnect(): void;
}

export interface HttpEnv {
  Bindings: {
    readonly socket?: ClientSocket;
    /** Set by Hono's adapter for Node. */
    readonly incoming?: IncomingMessage;
  };
}

/** One request whose credential has been checked. */
export class Exchange {
  #freeTransfer: (() => void) | undefined;

  constructor(
    readonly http: Context<HttpEnv>,
    readonly access: Access,
    readonly service: Service,
  ) {}

  /** Aborts when the client leaves. */
  get signal(): AbortSignal {
    return signalOf(this.http);
  }

  /** On a route whose path names no user, the one that `authenticate` named, or else `local`. */
  get userId(): string {
    return this.access.caller?.userId ?? "local";
  }

  /** A decoded segment of the route's path. */
  param(name: string): string {
    return this.http.req.param(name) ?? "";
  }

  /** The operator may send as many values as fit in `bodyBytes`, which an upload does not widen. */
  get shapeLimits(): ShapeLimits {
    const { bodyBytes, depth, valuesPerUser } = this.service.limits;
    return { depth, values: this.access.caller ? valuesPerUser : Math.ceil(bodyBytes / 2) };
  }

  /** The JSON of a request that carries no files. */
  async body(): Promise<Body> {
    const bytes = await this.bytes((size) => checkSize("the body", size, this.service.limits.bodyBytes));
    return parseBody(bytes, this.shapeLimits);
  }

  bytes(admit: (size: number) => void): Promise<Buffer<ArrayBuffer>> {
    const { env, req } = this.http;
    return readBytes(env.socket?.body ?? req.raw.body, Number(req.header("content-length")), admit);
  }

  /** Takes a slot if this many bytes need one, or refuses the request. A client that leaves gives its slot back. */
  beginTransfer(bytes: number): void {
    if (this.#freeTransfer || !(bytes > this.service.limits.bodyBytes)) return;
    this.signal.throwIfAborted();
    this.#freeTransfer = this.service.transfers.take(this.access.caller?.userId);
    this.signal.addEventListener("abort", this.#freeTransfer);
  }

  endTransfer(): void {
    this.#freeTransfer?.();
  }

  /** Closes the client's connection, when `listen` holds it. */
  disconnect(): void {
    this.http.env.socket?.disconnect();
  }
}

export function signalOf({ env, req }: Context<HttpEnv>): AbortSignal {
  return env.socket?.signal ?? req.raw.signal;
}
