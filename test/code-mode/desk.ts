import { functionResponsesOf, InMemoryStore, javascriptTool, type Llm, modelAgent, pythonTool, textOf } from "adk-gen";
import { runnerOf, tool } from "../support/agents.js";

const AMOUNT = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };

/** Makes the calls of `code` that the user's message lists, all at once. It needs no memory, so any runner can go on. */
const obedient: Llm = {
  name: "obedient",
  async *generateContent({ contents }, { caller }) {
    const message = textOf(caller.userContent);
    const since = contents.findLastIndex((content) => textOf(content) === message);
    const listed = contents.slice(since).some(({ role }) => role === "tool") ? [] : JSON.parse(message);
    const asked = Array.isArray(listed) ? listed : (listed[caller.agentName] ?? []);
    const calls = asked.map((code) => ({ functionCall: { id: "", name: "code", args: { code } } }));
    yield { content: { role: "model", parts: calls.length > 0 ? calls : [{ text: "done" }] }, finishReason: "stop" };
  },
};

export const coder = (name, tools, more = {}) => modelAgent({ name, model: obedient, instruction: "", tools, ...more });

/** Refunds of 100 or more need approval. `paid` lists those that were made, by whichever runner. */
export function desk({ language = "python", store = new InMemoryStore(), functions = [], around, ...grants } = {}) {
  const paid = [];
  const approval = ({ amount }) => amount >= 100;
  const refund = tool("refund", ({ amount }) => paid.push(amount) && amount, { parameters: AMOUNT, approval });
  const make = language === "python" ? pythonTool : javascriptTool;

  /** A new runner, with a sandbox of its own, which shares only the store with the others. */
  function replica(changes = {}) {
    const sandbox = make({ name: "code", functions: [refund, ...functions], ...grants, ...changes });
    const runner = runnerOf(around?.(sandbox, refund) ?? coder("a", [sandbox]), store);
    const results = async () =>
      (await runner.events())
        .flatMap(({ content }) => functionResponsesOf(content))
        .filter(({ name }) => name === "code")
        .map(({ response }) => response);
    return Object.assign(runner, {
      code: (...codes) => runner.say(JSON.stringify(codes)),
      results,
      last: async () => (await results()).at(-1),
      records: async () => (await runner.events()).flatMap(({ actions }) => actions.innerCalls ?? []),
    });
  }

  /** Answers each pause in a new runner, one call at a time, and gives the calls that were shown. */
  async function answerAll(turn, approves = (_call) => true) {
    const shown = [];
    for (let { pending } = await turn; pending.length > 0; ) {
      shown.push(pending[0]);
      ({ pending } = await replica().answer(pending[0], approves(pending[0])));
    }
    return shown;
  }

  return Object.assign(replica(), { paid, refund, replica, answerAll, store });
}
