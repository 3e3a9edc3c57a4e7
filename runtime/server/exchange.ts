import type { IncomingMessage } from "node:http";
import type { Context } from "hono";
import type { Runner } from "../runner.js";
import type { Access } from "./access/access.js";
import type { RequestedRun, RunEvents } from "./admission/admission.js";
import { type Body, type Chunks, checkSize, parseBody, readBytes } from "./request/body.js";
import type { ShapeLimits } from "./request/json-bytes.js";
import type { Service } from "./service.js";

/** What `nodeHandler` takes straight from the socket, which costs far less than the same from a `Request`. */
export interface ClientSocket {
  readonly body: Chunks;
  readonly signal: AbortSignal;
  disconnect(): void;
}

export interface HttpEnv {
  Bindings: {
    readonly socket?: ClientSocket;
    /** Set by Hono's adapter for Node. Express adds `originalUrl`, where it takes a prefix off `url`. */
    readonly incoming?: IncomingMessage & { readonly originalUrl?: string };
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

  /** The address by which the client reaches one of the server's paths, whatever prefix the handler is mounted under. */
  addressOf(path: string): string {
    const { env, req } = this.http;
    const sent = (env.incoming?.originalUrl ?? env.incoming?.url)?.split("?", 1)[0];
    const prefix = sent?.endsWith(req.path) ? sent.slice(0, -req.path.length) : this.service.basePath;
    const [host, origin] = [req.header("host"), req.header("origin")];
    const isOtherSite = host !== undefined && origin !== undefined && URL.parse(origin)?.host !== host;
    return `${isOtherSite ? `//${host}` : ""}${prefix}${path}`;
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

  /** Runs a turn for this request. A message's files are in memory until it ends, so the transfer lasts as long. */
  async *run(runner: Runner, request: RequestedRun, signal: AbortSignal): RunEvents {
    try {
      return yield* this.service.admission.run(this.access, runner, request, signal);
    } finally {
      this.endTransfer();
    }
  }

  /** Closes the client's connection, when `nodeHandler` holds it. */
  disconnect(): void {
    this.http.env.socket?.disconnect();
  }
}

export function signalOf({ env, req }: Context<HttpEnv>): AbortSignal {
  return env.socket?.signal ?? req.raw.signal;
}
