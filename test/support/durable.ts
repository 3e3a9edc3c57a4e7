import { functionResponsesOf, type Llm, modelAgent } from "adk-gen";
import { vi } from "vitest";
import { gate, SESSION, tool } from "./agents.js";

export const RUN = { ...SESSION, runId: "r" };
export const GO = { ...RUN, message: "Go" };

/**
 * Makes each round of calls in turn, and then says every result since the user's message. It needs no memory, so any
 * runner can go on. Each reply uses ten tokens.
 */
export function stepping(name: string, rounds: (string | object)[][], options = {}) {
  const model: Llm = {
    name: "stepping",
    async *generateContent({ contents }, { stream }) {
      const turn = contents.slice(contents.findLastIndex(({ role }) => role === "user"));
      const round = rounds[turn.filter(({ role }) => role === "model").length];
      const results = turn
        .flatMap(functionResponsesOf)
        .map(({ response }) => response.result ?? response.error ?? response);
      const parts = round
        ? round.map((call) => ({ functionCall: typeof call === "string" ? { name: call, args: {} } : call }))
        : [{ text: JSON.stringify(results) }];
      if (stream && !round) yield { content: { role: "model", parts }, partial: true };
      const usage = { promptTokenCount: 7, candidatesTokenCount: 3, totalTokenCount: 10 };
      yield { content: { role: "model", parts }, finishReason: "STOP", usage };
    },
  };
  return modelAgent({ name, model, instruction: "", ...options });
}

/** A tool whose calls wait for `finish`, and then give its name. `calls` holds their contexts. */
export function slowTool(name: string, options = {}) {
  const calls = [];
  const { open, opened } = gate();
  const execute = (_args, context) => {
    calls.push(context);
    return new Promise((resolve, reject) => {
      void opened.then(() => resolve(name));
      context.signal.addEventListener("abort", () => reject(context.signal.reason));
    });
  };
  const started = (count = 1) => vi.waitUntil(() => calls.length >= count, { timeout: 20_000, interval: 5 });
  return Object.assign(tool(name, execute, options), { calls, started, finish: () => open() });
}
