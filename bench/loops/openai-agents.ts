import { Agent, type Model, Runner, tool, Usage } from "@openai/agents";
import { z } from "zod";
import { DESCRIPTION, type Loop, MAX_STEPS, type Task } from "./task.js";

export const loop: Loop = () => {
  let task: Task;
  const model: Model = {
    async getResponse() {
      const call = task.nextCall();
      return {
        usage: new Usage(),
        output: [
          call
            ? {
                type: "function_call",
                callId: call.id,
                name: "add",
                arguments: JSON.stringify(call.args),
                status: "completed",
              }
            : {
                type: "message",
                role: "assistant",
                status: "completed",
                content: [{ type: "output_text", text: "done" }],
              },
        ],
      };
    },
    getStreamedResponse() {
      throw new Error("the benchmark does not stream");
    },
  };
  const add = tool({
    name: "add",
    description: DESCRIPTION,
    parameters: z.object({ a: z.number(), b: z.number() }),
    execute: (args) => task.add(args),
  });
  const agent = new Agent({ name: "adder", model, instructions: "Add.", tools: [add] });
  const runner = new Runner({ tracingDisabled: true });
  return async (next) => {
    task = next;
    return (await runner.run(agent, "Go", { maxTurns: MAX_STEPS })).finalOutput;
  };
};
