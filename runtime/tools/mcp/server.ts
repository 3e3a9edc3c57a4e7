import type { Json } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";

/** A program that speaks MCP on its standard streams. */
export interface McpCommand {
  readonly command: string;
  readonly args?: readonly string[] | undefined;
  /** All that the program gets, beyond what it needs to start. */
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly cwd?: string | undefined;
}

/** A server that speaks Streamable HTTP. */
export interface McpEndpoint {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

export type McpServer = McpCommand | McpEndpoint;

export interface ListedTool {
  readonly name: string;
  readonly fallbackNames: readonly string[];
  readonly description: string;
  /** The schema as the server gave it. */
  readonly inputSchema: Readonly<Record<string, unknown>>;
  /** The schema as a model gets it. */
  readonly parameters: JsonSchema;
  /** Whether the server says that it changes nothing. */
  readonly onlyReads: boolean;
}

export interface CallOutcome {
  readonly content?: Json | undefined;
  readonly structuredContent?: Json | undefined;
  /** The result of a server that speaks the first protocol, of 2024-10-07. */
  readonly toolResult?: Json | undefined;
  readonly isError?: boolean | undefined;
}
