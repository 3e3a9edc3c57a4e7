import {
  Client,
  type ClientOptions,
  ProtocolError,
  UnsupportedProtocolVersionError,
} from "@modelcontextprotocol/client";
import type { AdkError } from "../../core/error.js";
import type { JsonObject } from "../../core/json.js";
import { ownVersion } from "../../machine/package-file.js";
import { callTool } from "./call.js";
import { ChildTransport } from "./child-transport.js";
import { fateOf, mayBeLostSession, mayBeNewerProtocol, reasonOf, statusOf, toolError } from "./failure.js";
import { HttpTransport } from "./http-transport.js";
import { listTools } from "./listing.js";
import type { CallOutcome, ListedTool, McpServer } from "./server.js";

const DISCOVERY_MS = 10_000;
const GOODBYE_MS = 2000;

export interface McpConnectionOptions {
  readonly name: string;
  /** How errors name the server. */
  readonly label: string;
  readonly server: McpServer;
  readonly secrets: readonly string[];
}

/** A call that certainly did not run, and may be sent on a new connection. */
export interface Undelivered {
  readonly undelivered: AdkError;
}

/** One session with a server, which all runs share. */
export class McpConnection {
  readonly #options: McpConnectionOptions;
  readonly #onClosed: () => void;
  #transport: ChildTransport | HttpTransport | undefined;
  #opening: Promise<Client> | undefined;
  #listing: Promise<ListedTool[]> | undefined;
  #waiting = 0;
  /** An expired connection takes no new request, and closes when its last one has finished. */
  #state: "usable" | "expired" | "closed" = "usable";

  constructor(options: McpConnectionOptions, onClosed: () => void) {
    this.#onClosed = onClosed;
    this.#options = options;
  }

  get usable(): boolean {
    return this.#state === "usable";
  }

  /** No run's signal reaches the opening or the listing, as other runs may wait for the same one. */
  open(): Promise<Client> {
    this.#opening ??= this.#connect();
    return this.#opening;
  }

  async tools(): Promise<ListedTool[]> {
    const client = await this.open();
    this.#listing ??= this.#using(() => this.#list(client));
    try {
      return await this.#listing;
    } catch (error) {
      throw this.#failure("did not list its tools", error);
    }
  }

  async call(tool: ListedTool, args: JsonObject, signal: AbortSignal): Promise<{ outcome: CallOutcome } | Undelivered> {
    const client = await this.open();
    signal.throwIfAborted();
    const undelivered = (error: unknown): Undelivered => ({
      undelivered: this.#failure(`lost its session, so ${tool.name} did not run`, error),
    });
    if (!this.usable) return undelivered("the connection has ended");
    return this.#using(async () => {
      try {
        return { outcome: await callTool(client, tool, args, signal) };
      } catch (error) {
        if (await this.#metExpiry(client, error)) return undelivered(error);
        throw this.#failure(fateOf(tool.name, error), error);
      }
    });
  }

  async close(): Promise<void> {
    const transport = this.#transport;
    const wasUsable = this.usable;
    this.#state = "closed";
    if (wasUsable && transport instanceof HttpTransport) {
      const giveUp = setTimeout(() => void transport.close(), GOODBYE_MS);
      await transport.terminateSession().catch(() => {});
      clearTimeout(giveUp);
    }
    await transport?.close();
    this.#onClosed();
  }

  /**
   * `initialize` goes first, because a server from before 2026-07-28 may meet any other opening with silence or by
   * exiting, whereas a later one refuses `initialize` at once.
   */
  async #connect(): Promise<Client> {
    const started = Date.now();
    let failure: AdkError | undefined;
    try {
      try {
        return await this.#handshake({});
      } catch (error) {
        // The first failure is the one to report, unless it only names the protocol to use.
        if (!(error instanceof UnsupportedProtocolVersionError)) failure = this.#failure("could not be reached", error);
        await this.#transport?.close();
        if (!this.usable || !mayBeNewerProtocol(error)) throw error;
      }
      // The second start is given as long as the first one took, and then time to answer.
      const probe = { timeoutMs: Date.now() - started + DISCOVERY_MS };
      return await this.#handshake({ versionNegotiation: { mode: { pin: "2026-07-28" }, probe } });
    } catch (error) {
      await this.close();
      throw failure ?? this.#failure("could not be reached", error);
    }
  }

  async #handshake(options: ClientOptions): Promise<Client> {
    const { server } = this.#options;
    const client = new Client({ name: "adk-gen", version: ownVersion() }, options);
    client.setNotificationHandler("notifications/tools/list_changed", () => {
      this.#listing = undefined;
    });
    this.#transport = "url" in server ? new HttpTransport(server) : new ChildTransport(server);
    await client.connect(this.#transport);
    client.onclose = () => {
      if (this.#state === "closed") return;
      this.#state = "closed";
      this.#onClosed();
    };
    return client;
  }

  /** A list is kept only for a child that announces its changes unasked, as those from before 2026-07-28 do. */
  async #list(client: Client): Promise<ListedTool[]> {
    const hasSession = client.getProtocolEra() === "legacy";
    const isChild = this.#transport instanceof ChildTransport;
    try {
      const tools = await listTools(client, this.#options.name);
      if (!(isChild && hasSession)) this.#listing = undefined;
      return tools;
    } catch (error) {
      this.#listing = undefined;
      // Where there is no session to lose, a new connection finds out whether the server has changed its protocol.
      if (mayBeLostSession(error) || (!isChild && !hasSession && error instanceof ProtocolError)) this.#expire();
      throw error;
    }
  }

  /**
   * Whether a call was turned away for its session. Only 404 says so by itself. Another status may be about the call, so
   * it counts only if a listing is then turned away for the same reason.
   */
  async #metExpiry(client: Client, error: unknown): Promise<boolean> {
    if (!mayBeLostSession(error) || client.getProtocolEra() !== "legacy") return false;
    if (statusOf(error) === 404 && client.transport?.sessionId !== undefined) {
      this.#expire();
      return true;
    }
    return this.#list(client).then(
      () => false,
      (second: unknown) => reasonOf(second) === reasonOf(error),
    );
  }

  #expire(): void {
    if (this.usable) this.#state = "expired";
  }

  async #using<T>(work: () => Promise<T>): Promise<T> {
    this.#waiting++;
    try {
      return await work();
    } finally {
      if (--this.#waiting === 0 && this.#state === "expired") await this.close();
    }
  }

  #failure(what: string, error: unknown): AdkError {
    const { label, secrets } = this.#options;
    const lastWords = this.#transport instanceof ChildTransport ? this.#transport.lastWords : "";
    return toolError(`${label} ${what}`, error, lastWords, secrets);
  }
}
