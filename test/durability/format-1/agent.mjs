/** The agent that wrote the fixtures, built from either release. Its payment pauses two agents deep. */
export function shop(adk, script) {
  const model = adk.scriptedModel(script);
  const agent = (name, tools) => adk.modelAgent({ name, model, instruction: "", tools });
  const pay = adk.functionTool({
    name: "pay",
    parameters: { type: "object" },
    approval: "always",
    execute: (args) => args,
  });
  const desk = agent("desk", [
    adk.pythonTool({ name: "python", mode: "repl", env: { REGION: "north" } }),
    agent("cashier", [pay]),
  ]);
  return adk.sequenceAgent({ name: "shop", agents: [desk] });
}
