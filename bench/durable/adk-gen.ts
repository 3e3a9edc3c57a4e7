import { randomUUID } from "node:crypto";
import { postgresStore, Runner, sqliteStore } from "adk-gen";
import { adder } from "../loops/adk-gen.js";
import type { Task } from "../loops/task.js";
import { type DurableLoop, isPostgres } from "./job.js";

export const loop: DurableLoop = async (location) => {
  let task: Task;
  const store = await (isPostgres(location) ? postgresStore : sqliteStore)(location);
  const runner = new Runner({ appName: "bench", agent: adder(() => task), store });
  return async (next) => {
    task = next;
    return (await runner.ask({ userId: "u", sessionId: randomUUID(), runId: randomUUID(), message: "Go" })).text;
  };
};
