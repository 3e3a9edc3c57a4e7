import {
  type Agent,
  functionResponsesOf,
  functionTool,
  InMemoryStore,
  type Llm,
  type LlmRequest,
  modelAgent,
  Runner,
  type ScriptedReply,
  type Store,
  scriptedModel,
  textOf,
} from "adk-gen";
import { onTestFinished } from "vitest";

export const SESSION = { userId: "u", sessionId: "s" };

/** A model agent on its own script. `requests` holds what its model was sent. */
export function scripted(name: string, replies: ScriptedReply[], options = {}) {
  const script = scriptedModel({ [name]: replies });
  const requests: LlmRequest[] = [];
  const model: Llm = {
    name: "script",
    generateContent(request, callOptions) {
      requests.push(request);
      return script.generateContent(request, callOptions);
    },
  };
  return Object.assign(modelAgent({ name, model, instruction: "", ...options }), { requests });
}

/** A tool that takes any arguments. */
export function tool(name: string, execute, options = {}) {
  return functionTool({ name, parameters: { type: "object" }, execute, ...options });
}

export function calls(...names: string[]) {
  return { calls: names.map((call) => ({ call })) };
}

export function runnerOf(agent: Agent, store: Store = new InMemoryStore()) {
  const runner = new Runner({ appName: "app", agent, store });
  onTestFinished(() => runner.close());
  return Object.assign(runner, {
    say: (message, more = {}) => runner.ask({ ...SESSION, message, ...more }),
    answer: ({ id }, approved = true, more = {}) => runner.ask({ ...SESSION, approvals: [{ id, approved }], ...more }),
    events: async () => (await runner.sessions.get(SESSION)).events,
    state: async (session = SESSION) => (await runner.sessions.get(session)).state.all(),
    results: async () =>
      (await runner.sessions.get(SESSION)).events.flatMap((event) =>
        functionResponsesOf(event.content).map(({ response }) => response),
      ),
  });
}

/** A request's history, one short line for each message. */
export function outline({ contents }: Pick<LlmRequest, "contents">) {
  return contents.map((content) => {
    const tools = content.parts.flatMap((part) => (part.functionCall ?? part.functionResponse)?.name ?? []);
    return `${content.role}: ${tools.length > 0 ? `<${tools.join(",")}>` : textOf(content)}`;
  });
}

export function gate<T = void>() {
  let open: (value: T) => void;
  const opened = new Promise<T>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const tick = () => new Promise((resolve) => setImmediate(resolve));

export const never = () => new Promise(() => {});

export async function collect<T>(items: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
