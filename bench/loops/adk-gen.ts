import { type Agent, functionTool, type Llm, modelAgent, Runner } from "adk-gen";
import { DESCRIPTION, type Loop, MAX_STEPS, type Task } from "./task.js";

function instantModel(current: () => Task): Llm {
  return {
    name: "instant",
    async *generateContent({ contents }) {
      const call = contents.length > 0 ? current().nextCall() : undefined;
      yield {
        content: { role: "model", parts: [call ? { functionCall: { name: "add", ...call } } : { text: "done" }] },
      };
    },
  };
}

/** An agent that does whichever task is the current one. */
export function adder(current: () => Task, model: Llm = instantModel(current)): Agent {
  const add = functionTool<{ a: number; b: number }>({
    name: "add",
    description: DESCRIPTION,
    parameters: {
      type: "object",
      properties: { a: { type: "number" }, b: { type: "number" } },
      required: ["a", "b"],
      additionalProperties: false,
    },
    execute: (args) => current().add(args),
  });
  return modelAgent({ name: "adder", model, instruction: "Add.", tools: [add], limits: { turns: MAX_STEPS } });
}

export const loop: Loop = () => {
  let task: Task;
  const agent = adder(() => task);
  return async (next) => {
    task = next;
    return (await new Runner({ appName: "bench", agent }).ask({ userId: "u", sessionId: "s", message: "Go" })).text;
  };
};
