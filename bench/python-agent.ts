import {
  functionResponsesOf,
  type Json,
  type Llm,
  modelAgent,
  type PythonToolOptions,
  pythonTool,
  Runner,
  type Store,
  textOf,
} from "adk-gen";

/** Passes the user's message to Python, and answers with the output. */
const relay: Llm = {
  name: "relay",
  async *generateContent({ contents }) {
    const last = contents.at(-1);
    const [result] = functionResponsesOf(last);
    const part = result
      ? { text: JSON.stringify(result.response) }
      : { functionCall: { name: "python", args: { code: textOf(last) } } };
    yield { content: { role: "model", parts: [part] } };
  },
};

export interface PythonAgent extends AsyncDisposable {
  run(code: string, sessionId?: string): Promise<Json>;
}

/** Python as an agent reaches it: each call is a whole turn of a `Runner`. */
export function pythonAgent(options: Omit<PythonToolOptions, "name"> = {}, store?: Store): PythonAgent {
  const agent = modelAgent({
    name: "relay",
    model: relay,
    instruction: "",
    tools: [pythonTool({ name: "python", ...options })],
  });
  const runner = new Runner({ appName: "bench", agent, ...(store && { store }) });
  return {
    async run(code, sessionId = "s") {
      const { status, output, stderr } = JSON.parse((await runner.ask({ userId: "u", sessionId, message: code })).text);
      if (status !== "success") throw new Error(stderr);
      return output;
    },
    [Symbol.asyncDispose]: () => runner.close(),
  };
}
