import { type Client, specTypeSchemas, type Tool } from "@modelcontextprotocol/client";
import type { JsonObject } from "../../core/json.js";
import type { CallOutcome, ListedTool } from "./server.js";

const CALL_SILENCE_MS = 300_000;

export async function callTool(
  client: Client,
  tool: ListedTool,
  args: JsonObject,
  signal: AbortSignal,
): Promise<CallOutcome> {
  const { name, inputSchema } = tool;
  const params = { name, arguments: args };
  const options = { signal, timeout: CALL_SILENCE_MS, resetTimeoutOnProgress: true, onprogress: () => {} };
  // From 2026-07-28 some arguments are repeated in headers. Given the definition, `callTool` adds those and never retries.
  // For earlier servers it would refuse a usable result, such as one whose structured content is a list.
  const result =
    client.getProtocolEra() === "modern"
      ? await client.callTool(params, { ...options, toolDefinition: { name, inputSchema } as Tool })
      : await client.request({ method: "tools/call", params }, specTypeSchemas.Result, options);
  return result as CallOutcome;
}
