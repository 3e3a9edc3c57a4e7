import { callAgent, loopAgent, mapAgent, modelAgent, parallelAgent, sequenceAgent, switchAgent } from "adk-gen";
import fc from "fast-check";
import { tool } from "./agents.js";

export const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom({ kind: "leaf", inner: [] }, { kind: "call", inner: [] }),
    ...Array(3).fill(tie("branch")),
  ),
  branch: fc.record({
    kind: fc.constantFrom("sequence", "parallel", "loop", "transfer", "tools", "map", "switch"),
    inner: fc.array(tie("tree"), { minLength: 1, maxLength: 2 }),
  }),
}));

/** Agents that keep no memory of their own: each decides from its request alone. `trace` is told each step, and a call's id. */
export function build({ kind, inner }, name, approval, trace, toolOptions = {}) {
  const agents = inner.map((child, index) => build(child, `${name}_${index}`, approval, trace, toolOptions));
  const hooks = {
    beforeAgent: [() => void trace(`begin ${name}`)],
    afterAgent: [() => void trace(`end ${name}`)],
  };
  if (kind === "sequence") return sequenceAgent({ name, agents, hooks });
  if (kind === "parallel") return parallelAgent({ name, agents, hooks });
  if (kind === "loop") return loopAgent({ name, agents, hooks, maxRounds: 2 });
  if (kind === "map") return mapAgent({ name, hooks, over: "list", as: "item", agent: agents[0], concurrency: 2 });
  if (kind === "switch")
    return switchAgent({ name, hooks, by: "item", cases: { 1: agents[0] }, default: agents.at(-1) });
  const pay = tool(
    "pay",
    (args, ctx) => void trace(`pay ${name} ${args.item} ${ctx.state.get("item")}`, ctx.functionCallId),
    {
      approval,
      ...toolOptions,
    },
  );
  if (kind === "call") return callAgent({ name, hooks, tool: pay, args: { item: "item" } });
  const tools = [
    pay,
    tool("look", (_, ctx) => void trace(`look ${name}`, ctx.functionCallId), toolOptions),
    ...(kind === "tools" ? agents : []),
  ];
  const asks = tools.map((one) => ({
    functionCall: { name: one.name, args: "execute" in one ? {} : { request: "Go" } },
  }));
  const ends =
    kind === "transfer"
      ? { functionCall: { name: "transfer_to_agent", args: { agent_name: agents[0].name } } }
      : { text: name };
  const model = {
    name: "m",
    async *generateContent({ contents }) {
      trace(`model ${name} ${contents.length}`);
      yield { content: { role: "model", parts: contents.length === 1 ? asks : [ends] } };
    },
  };
  return modelAgent({
    name,
    model,
    instruction: "",
    history: "none",
    tools,
    hooks,
    transfer: kind === "transfer" ? [agents[0]] : [],
  });
}
