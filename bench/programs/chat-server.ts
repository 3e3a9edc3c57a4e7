import { parseArgs } from "node:util";
import type { ChatServer } from "../chats/job.js";

const SERVERS: Readonly<Record<string, () => Promise<{ start: ChatServer }>>> = {
  "adk-gen": () => import("../chats/adk-gen.js"),
  ai: () => import("../chats/ai.js"),
  mastra: () => import("../chats/mastra.js"),
};

// Mastra's server would otherwise report its use to its makers.
process.env.MASTRA_TELEMETRY_DISABLED = "1";

const { values, positionals } = parseArgs({
  options: { host: { type: "string" }, port: { type: "string" } },
  allowPositionals: true,
});
const [name = "", file] = positionals;
const load = SERVERS[name];
if (!load) throw new Error(`there is no chat server "${name}"`);
await (await load()).start(String(values.host), Number(values.port), file);
