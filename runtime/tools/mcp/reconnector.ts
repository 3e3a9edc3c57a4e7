import { AdkError } from "../../core/error.js";
import type { JsonObject } from "../../core/json.js";
import type { McpConnection, McpConnectionOptions } from "./connection.js";
import type { CallOutcome, ListedTool } from "./server.js";

/** Sends each request on the current connection to a server, and opens a new one when that has ended or expired. */
export class Reconnector {
  readonly #options: McpConnectionOptions;
  /** The current connection, and the expired ones on which calls still wait. */
  readonly #connections = new Set<McpConnection>();
  #current: McpConnection | undefined;
  #module: typeof import("./connection.js") | undefined;
  #closings = 0;

  constructor(options: McpConnectionOptions) {
    this.#options = options;
  }

  /** A listing is always safe to repeat when it finds that its session has gone. */
  async tools(): Promise<ListedTool[]> {
    const since = this.#closings;
    const connection = await this.#connection(since);
    try {
      return await connection.tools();
    } catch (error) {
      if (connection.usable) throw error;
      return (await this.#connection(since)).tools();
    }
  }

  async call(tool: ListedTool, args: JsonObject, signal: AbortSignal): Promise<CallOutcome> {
    const since = this.#closings;
    let sent = await (await this.#connection(since)).call(tool, args, signal);
    if ("undelivered" in sent) sent = await (await this.#connection(since)).call(tool, args, signal);
    if ("undelivered" in sent) throw sent.undelivered;
    return sent.outcome;
  }

  async close(): Promise<void> {
    this.#closings++;
    await Promise.all([...this.#connections].map((connection) => connection.close()));
  }

  /** A request that began before a `close` must not open a connection after it. */
  async #connection(since: number): Promise<McpConnection> {
    this.#module ??= await import("./connection.js");
    if (this.#closings !== since) throw new AdkError("tool", `${this.#options.label} was closed`);
    if (!this.#current?.usable) {
      const created: McpConnection = new this.#module.McpConnection(this.#options, () =>
        this.#connections.delete(created),
      );
      this.#connections.add(created);
      this.#current = created;
    }
    const connection = this.#current;
    await connection.open();
    return connection;
  }
}
