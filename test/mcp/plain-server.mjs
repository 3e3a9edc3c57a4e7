import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

// A server written by hand. Its argument says how it meets a method that it does not know.
// Its tool `say` replies with the line that it is given, in which ID stands for the id and PAD for that many bytes.
const manner = process.argv[2];
const reply = (id, body) => console.log(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
const held = [];

console.log("starting up");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (process.env.LOG) appendFileSync(process.env.LOG, `${method}\n`);
  if (id === undefined) continue;
  if (method === "initialize") {
    reply(id, { result: { protocolVersion: "2024-11-05", capabilities: {}, serverInfo: { name: "p", version: "1" } } });
    if (manner === "leaves") process.exit(0);
  } else if (method === "tools/list") {
    reply(id, { result: { tools: [{ name: "say", description: null }, { name: "hold" }] } });
  } else if (method === "tools/call") {
    const { line, pad = 0, release } = params.arguments;
    if (params.name === "hold") held.push(id);
    if (line) console.log(line.replaceAll("ID", id).replace("PAD", "x".repeat(pad)));
    if (release) for (const id of held.splice(0)) reply(id, { result: { content: [{ type: "text", text: "held" }] } });
  } else if (manner === "exits") process.exit(1);
  else if (manner === "is empty") reply(id, { result: {} });
  else if (manner === "errs") reply(id, { error: { code: -32601, message: "unknown" } });
}
