import { bytesOf, functionResponsesOf, javascriptTool, type PythonToolOptions, pythonTool, type Store } from "adk-gen";
import { runnerOf, SESSION, scripted } from "./agents.js";

/** An agent that makes each turn's Python calls at once, and then says "Done." */
export function analyst(turns: (string | string[])[], options: Partial<PythonToolOptions> = {}, store?: Store) {
  const create = options.engine === "quickjs" ? javascriptTool : pythonTool;
  const python = create({ name: "python", artifacts: "read-write", ...options });
  const replies = turns.flatMap((codes) => [
    { calls: [codes].flat().map((code) => ({ call: "python", args: { code } })) },
    { text: "Done." },
  ]);
  const agent = scripted("analyst", replies, { tools: [python] });
  const runner = runnerOf(agent, store);
  const keyOf = (session = SESSION) => ({ appName: "app", ...session });
  return Object.assign(runner, {
    requests: agent.requests,
    /** Gives the results of the turn's calls. */
    async turn(parts = [], session = SESSION) {
      await runner.say({ role: "user", parts: [{ text: "Go" }, ...parts] }, session);
      const { events } = await runner.sessions.get(session);
      return functionResponsesOf(events.findLast(({ content }) => content?.role === "tool").content).map(
        ({ response }) => response,
      );
    },
    names: (session = SESSION) => runner.store.artifacts.list(keyOf(session)),
    async text(name: string, version?: number) {
      return Buffer.from(bytesOf(await runner.store.artifacts.load(keyOf(), name, version))).toString();
    },
    key: keyOf(),
  });
}
