import { functionResponsesOf, functionTool, type Llm, modelAgent, Runner, sqliteStore, textOf } from "adk-gen";
import { createHandler, listen } from "adk-gen/server";
import { add, answerPieces, type ChatServer, DESCRIPTION, INSTRUCTION, type Operands, operandsOf } from "./job.js";

const model: Llm = {
  name: "instant",
  async *generateContent({ contents }) {
    const [result] = functionResponsesOf(contents.at(-1));
    if (!result) {
      const functionCall = { name: "add", args: { ...operandsOf(textOf(contents.at(-1))) } };
      return yield { content: { role: "model", parts: [{ functionCall }] } };
    }
    const pieces = answerPieces(Number(result.response.sum));
    for (const text of pieces) yield { content: { role: "model", parts: [{ text }] }, partial: true };
    yield { content: { role: "model", parts: [{ text: pieces.join("") }] } };
  },
};

export const start: ChatServer = async (host, port, file) => {
  const tool = functionTool<Operands>({
    name: "add",
    description: DESCRIPTION,
    parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] },
    execute: add,
  });
  const agent = modelAgent({ name: "adder", model, instruction: INSTRUCTION, tools: [tool] });
  const runner = new Runner({ appName: "adder", agent, store: file ? await sqliteStore(file) : undefined });
  return listen(createHandler({ runners: [runner] }), { host, port });
};
