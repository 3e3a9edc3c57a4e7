import { type Client, specTypeSchemas } from "@modelcontextprotocol/client";
import { isRecord } from "../../values/json.js";
import { fallbackNames } from "./names.js";
import { portableSchema } from "./portable-schema.js";
import type { ListedTool } from "./server.js";

const MAX_PAGES = 1000;
const MAX_TOOLS = 10_000;

/** The client's own `listTools` refuses the whole list for one odd schema, and hides the tools of an undeclared capability. */
export async function listTools(client: Client, server: string): Promise<ListedTool[]> {
  const tools = new Map<string, ListedTool>();
  let params = {};
  for (let pages = 0; pages < MAX_PAGES && tools.size <= MAX_TOOLS; pages++) {
    const page = await client.request({ method: "tools/list", params }, specTypeSchemas.Result);
    if (!Array.isArray(page.tools)) throw new Error("the reply holds no list of tools");
    for (const tool of page.tools.flatMap((entry) => usableTool(entry, server))) tools.set(tool.name, tool);
    if (!page.nextCursor && tools.size <= MAX_TOOLS) return [...tools.values()];
    params = { cursor: page.nextCursor };
  }
  throw new Error(`the list is longer than ${MAX_PAGES} pages or ${MAX_TOOLS} tools`);
}

function usableTool(entry: unknown, server: string): ListedTool | [] {
  if (!isRecord(entry) || typeof entry.name !== "string") throw new Error("a tool has no name");
  if (isRecord(entry.execution) && entry.execution.taskSupport === "required") return [];
  const inputSchema = isRecord(entry.inputSchema) ? entry.inputSchema : {};
  const description = String(entry.description ?? entry.title ?? "");
  const { name } = entry;
  return {
    name,
    fallbackNames: fallbackNames(server, name),
    description,
    inputSchema,
    parameters: portableSchema(inputSchema),
    onlyReads: isRecord(entry.annotations) && entry.annotations.readOnlyHint === true,
  };
}
