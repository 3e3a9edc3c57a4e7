import { chatRoute } from "@mastra/ai-sdk";
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { createNodeServer } from "@mastra/deployer/server";
import { LibSQLStore } from "@mastra/libsql";
import { Memory } from "@mastra/memory";
import { z } from "zod";
import { instantModel } from "./instant-model.js";
import { add, type ChatServer, DESCRIPTION, INSTRUCTION, PATH } from "./job.js";

/** The server that `mastra build` writes, with its chat route and its memory of threads. */
export const start: ChatServer = (host, port, file) => {
  const inputSchema = z.object({ a: z.number(), b: z.number() });
  const adder = new Agent({
    id: "adder",
    name: "adder",
    instructions: INSTRUCTION,
    model: instantModel,
    tools: {
      add: createTool({ id: "add", description: DESCRIPTION, inputSchema, execute: async (args) => add(args) }),
    },
    memory: new Memory({ options: { lastMessages: 100 } }),
  });
  const mastra = new Mastra({
    agents: { adder },
    storage: new LibSQLStore({ id: "chats", url: `file:${file}` }),
    logger: false,
    server: { host, port, apiRoutes: [chatRoute({ path: PATH, agent: "adder", version: "v7" })] },
  });
  return createNodeServer(mastra, { tools: {} });
};
