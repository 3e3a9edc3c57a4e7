import { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

/** A server on the official 2.x package. Over HTTP it refuses a call whose `region` is not repeated in a header. */
export function newerServer() {
  const server = new McpServer({ name: "newer", version: "1" });
  const inputSchema = fromJsonSchema({
    type: "object",
    properties: { region: { type: "string", "x-mcp-header": "Region" } },
  });
  server.registerTool("regions", { inputSchema }, ({ region }) => ({ content: [], structuredContent: [region] }));
  server.registerTool("grow", {}, () => {
    server.registerTool("grown", {}, () => ({ content: [] }));
    return { content: [] };
  });
  return server;
}

if (process.argv[2] === "stdio") serveStdio(newerServer, { legacy: "reject" });
