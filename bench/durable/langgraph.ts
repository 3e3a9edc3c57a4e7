import { equal } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, HumanMessage, SystemMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import { tool } from "@langchain/core/tools";
import { type BaseCheckpointSaver, END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { z } from "zod";
import { DESCRIPTION, MAX_STEPS, type Task } from "../loops/task.js";
import { type DurableLoop, isPostgres } from "./job.js";

/** As durable as we are: each checkpoint is on disk before the next node starts. */
export const syncLoop: DurableLoop = async (location) => loopOf(await open(location, "FULL"), "sync");

/** The next node does not wait for a checkpoint, and SQLite does not wait for the disk. */
export const defaultLoop: DurableLoop = async (location) => loopOf(await open(location, "NORMAL"), "async");

const SYNCHRONOUS = { NORMAL: 1, FULL: 2 };

async function open(location: string, synchronous: keyof typeof SYNCHRONOUS): Promise<BaseCheckpointSaver> {
  if (isPostgres(location)) {
    const saver = PostgresSaver.fromConnString(location);
    await saver.setup();
    return saver;
  }
  const saver = SqliteSaver.fromConnString(location);
  // The first use sets the file up, and the driver then picks its default for a write-ahead log.
  await saver.getTuple({ configurable: { thread_id: "none" } });
  if (synchronous === "FULL") saver.db.pragma("synchronous = FULL");
  equal(saver.db.pragma("synchronous", { simple: true }), SYNCHRONOUS[synchronous]);
  return saver;
}

function loopOf(checkpointer: BaseCheckpointSaver, durability: "sync" | "async"): Awaited<ReturnType<DurableLoop>> {
  let task: Task;
  class InstantModel extends BaseChatModel {
    _llmType(): string {
      return "instant";
    }

    async _generate(): Promise<ChatResult> {
      const call = task.nextCall();
      const message = new AIMessage(call ? { content: "", tool_calls: [{ name: "add", ...call }] } : "done");
      return { generations: [{ text: message.text, message }] };
    }
  }
  const model = new InstantModel({});
  const add = tool((args) => task.add(args), {
    name: "add",
    description: DESCRIPTION,
    schema: z.object({ a: z.number(), b: z.number() }),
  });
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({
      messages: [await model.invoke([new SystemMessage("Add."), ...messages])],
    }))
    .addNode("tools", new ToolNode([add]))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addEdge("tools", "model")
    .compile({ checkpointer });
  return async (next) => {
    task = next;
    const options = { durability, recursionLimit: MAX_STEPS, configurable: { thread_id: randomUUID() } };
    return (await graph.invoke({ messages: [new HumanMessage("Go")] }, options)).messages.at(-1)?.text;
  };
}
