import { appendFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

// Lists the tools that its arguments name, one a page.
const names = process.argv.slice(2);
const inputSchema = { type: "object", patternProperties: { "^x": { const: 1 } }, additionalProperties: false };
const server = new Server({ name: "odd", version: "1" }, { capabilities: { tools: { listChanged: true } } });
const note = (line) => appendFileSync(process.env.LOG, `${line}\n`);

server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
  const page = Number(params?.cursor ?? 0);
  const next = names[page] === "endless" ? page : page + 1;
  return { tools: [{ name: names[page], inputSchema }], nextCursor: next < names.length ? String(next) : undefined };
});

server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, arguments: args } }, { signal }) => {
  if (process.env.LOG) note(name);
  if (name === "crash") {
    console.error(`bad key ${process.env.KEY}`);
    process.exit(1);
  }
  if (name === "hang") await new Promise(() => signal.addEventListener("abort", () => note("cancelled")));
  if (name === "grow") {
    names.push("grown");
    await server.sendToolListChanged();
  }
  if (name === "fail") return { isError: true, content: [{ type: "text", text: `bad key ${process.env.KEY}` }] };
  return { content: [], structuredContent: { name, args, pid: process.pid } };
});

await server.connect(new StdioServerTransport());
