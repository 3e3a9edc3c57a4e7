import type { IncomingMessage } from "node:http";
import type { Context } from "hono";
import type { Access } from "./access.js";
import { type Body, readBody } from "./body.js";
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
  constructor(
    readonly http: Context<HttpEnv>,
    readonly access: Access,
    readonly service: Service,
  ) {}

  /** Aborts when the client leaves. */
  get signal(): AbortSignal {
    return signalOf(this.http);
  }

  /** A decoded segment of the route's path. */
  param(name: string): string {
    return this.http.req.param(name) ?? "";
  }

  body(): Promise<Body> {
    const { env, req } = this.http;
    const { bodyBytes, depth, valuesPerUser } = this.service.limits;
    const limits = { bodyBytes, depth, values: this.access.caller ? valuesPerUser : Number.POSITIVE_INFINITY };
    return readBody(env.socket?.body ?? req.raw.body, Number(req.header("content-length")), limits);
  }

  /** Closes the client's connection, when `listen` holds it. */
  disconnect(): void {
    this.http.env.socket?.disconnect();
  }
}

export function signalOf({ env, req }: Context<HttpEnv>): AbortSignal {
  return env.socket?.signal ?? req.raw.signal;
}
