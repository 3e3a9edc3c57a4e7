import { SimpleChatModel } from "@langchain/core/language_models/chat_models";
import { type BaseMessage, HumanMessage, SystemMessage } from "@langchain/core/messages";
import { Annotation, END, Send, START, StateGraph } from "@langchain/langgraph";
import { CONCURRENCY, double, INSTRUCTION, type Job, type Jobs, replyTo } from "./job.js";

class InstantModel extends SimpleChatModel {
  _llmType(): string {
    return "instant";
  }

  async _call(messages: BaseMessage[]): Promise<string> {
    return replyTo(messages.at(-1)?.text ?? "");
  }
}

const model = new InstantModel({});

const State = Annotation.Root({
  numbers: Annotation<readonly number[]>,
  results: Annotation<(number | string)[]>({ reducer: (all, more) => all.concat(more), default: () => [] }),
});

function jobOf(one: (value: number) => Promise<number | string>): Job {
  const graph = new StateGraph(State)
    .addNode("one", async ({ value }: { value: number }) => ({ results: [await one(value)] }))
    .addConditionalEdges(START, ({ numbers }) => numbers.map((value) => new Send("one", { value })), ["one"])
    .addEdge("one", END)
    .compile();
  return async (numbers) => (await graph.invoke({ numbers }, { maxConcurrency: CONCURRENCY })).results;
}

export const jobs: Jobs = {
  function: jobOf(async (value) => double(value)),
  model: jobOf(
    async (value) => (await model.invoke([new SystemMessage(INSTRUCTION), new HumanMessage(`number: ${value}`)])).text,
  ),
};
