import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  ResultSchema,
  ToolListChangedNotificationSchema,
  ToolSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { AdkError, messageOf } from "../../core/error.js";
import type { JsonObject } from "../../core/json.js";
import { packageFile } from "../../package-file.js";
import { ChildTransport } from "./child-transport.js";
import { fallbackNames } from "./names.js";
import { portableSchema } from "./portable-schema.js";
import { redactor } from "./redaction.js";
import { watchingFetch } from "./reply-watch.js";
import type { CallOutcome, ListedTool, McpServer } from "./server.js";

const MAX_PAGES = 1000;
const MAX_TOOLS = 10_000;
const CALL_SILENCE_MS = 300_000;
const GOODBYE_MS = 2000;

/** The SDK's own check refuses the whole list for one `true` among a tool's properties, or for an output that is no object. */
const TOOL_PAGE = ListToolsResultSchema.extend({
  tools: ToolSchema.omit({ outputSchema: true }).extend({ inputSchema: ResultSchema }).array(),
});

/** One session with a server. Its errors keep no cause, which could hold a secret. */
export class Connection {
  readonly redact: (text: string) => string;
  readonly #name: string;
  readonly #client: Client;
  readonly #transport: ChildTransport | StreamableHTTPClientTransport;
  #opening: Promise<void> | undefined;
  #listing: Promise<ListedTool[]> | undefined;
  #ended = false;

  constructor(name: string, server: McpServer, secrets: readonly string[]) {
    this.redact = redactor(server, secrets);
    this.#name = name;
    this.#transport =
      "url" in server
        ? new StreamableHTTPClientTransport(new URL(server.url), {
            requestInit: { headers: { ...server.headers } },
            fetch: watchingFetch(),
          })
        : new ChildTransport(server);
    const { version } = JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
    this.#client = new Client({ name: "adk-gen", version });
    this.#client.onclose = () => {
      this.#ended = true;
    };
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
      this.#listing = undefined;
    });
  }

  get ended(): boolean {
    return this.#ended;
  }

  open(): Promise<void> {
    this.#opening ??= this.#client.connect(this.#transport as Transport).catch((error: unknown) => {
      this.#end();
      throw this.#failure("could not be reached", error);
    });
    return this.#opening;
  }

  /** A child announces its changes. Over HTTP nothing listens between requests, so each listing is fresh. */
  async tools(): Promise<ListedTool[]> {
    this.#listing ??= this.#list();
    try {
      return await this.#listing;
    } catch (error) {
      this.#listing = undefined;
      throw this.#failure("did not list its tools", error);
    } finally {
      if (!(this.#transport instanceof ChildTransport)) this.#listing = undefined;
    }
  }

  async call(name: string, args: JsonObject, signal: AbortSignal): Promise<CallOutcome> {
    signal.throwIfAborted();
    // The SDK never removes its listener, and would later cancel a call that has finished.
    const pending = new AbortController();
    const cancel = (): void => pending.abort("the caller gave up");
    signal.addEventListener("abort", cancel);
    try {
      const result = await this.#client.request(
        { method: "tools/call", params: { name, arguments: args } },
        CallToolResultSchema,
        { signal: pending.signal, timeout: CALL_SILENCE_MS, resetTimeoutOnProgress: true, onprogress: () => {} },
      );
      return result as CallOutcome;
    } catch (error) {
      signal.throwIfAborted();
      const unknown = `gave no answer to ${name}, which may or may not have run`;
      throw this.#failure(isAnswer(error) ? `refused ${name}` : unknown, error);
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }

  async close(): Promise<void> {
    const transport = this.#transport;
    const wasOpen = !this.#ended;
    this.#ended = true;
    if (wasOpen && transport instanceof StreamableHTTPClientTransport) {
      const giveUp = setTimeout(() => this.#end(), GOODBYE_MS);
      await transport.terminateSession().catch(() => {});
      clearTimeout(giveUp);
    }
    await transport.close();
  }

  async #list(): Promise<ListedTool[]> {
    const tools = new Map<string, ListedTool>();
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const params = cursor === undefined ? {} : { cursor };
      const page = await this.#client.request({ method: "tools/list", params }, TOOL_PAGE);
      for (const { name, title, description = title ?? "", inputSchema, execution } of page.tools) {
        if (execution?.taskSupport !== "required")
          tools.set(name, {
            name,
            fallbackNames: fallbackNames(this.#name, name),
            description,
            parameters: portableSchema(inputSchema),
          });
      }
      if (tools.size > MAX_TOOLS) break;
      cursor = page.nextCursor;
      if (!cursor) return [...tools.values()];
    }
    throw new Error(`the list is longer than ${MAX_PAGES} pages or ${MAX_TOOLS} tools`);
  }

  #end(): void {
    this.#ended = true;
    this.#transport.close().catch(() => {});
  }

  #failure(what: string, error: unknown): AdkError {
    if (isLostSession(error)) this.#end();
    const stderr = this.#ended && this.#transport instanceof ChildTransport ? this.#transport.lastWords.trim() : "";
    const reason = this.redact(reasonOf(error)).slice(0, 1000);
    const lastWords = stderr && `; it last wrote: ${this.redact(stderr).slice(-1000)}`;
    return new AdkError("tool", `the MCP server "${this.#name}" ${what}: ${reason}${lastWords}`);
  }
}

function isAnswer(error: unknown): boolean {
  return error instanceof McpError && ![ErrorCode.ConnectionClosed, ErrorCode.RequestTimeout].includes(error.code);
}

/** The protocol answers an unknown session with 404, and the reference servers with 400. */
function isLostSession(error: unknown): boolean {
  return error instanceof StreamableHTTPError && (error.code === 404 || error.code === 400);
}

function reasonOf(error: unknown): string {
  if (error instanceof StreamableHTTPError) return `${error.message} (status ${error.code})`;
  const code = (error as { cause?: NodeJS.ErrnoException } | undefined)?.cause?.code;
  return code ? `${messageOf(error)} (${code})` : messageOf(error);
}
