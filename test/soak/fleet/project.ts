import type { Files } from "../../support/server-project.js";

export const APP = "orders";

/** The calls that may run again after a crash. */
export const IDEMPOTENT: readonly string[] = ["list_orders", "look_up", "check"];

/**
 * A sequence of a call, a map and a parallel, with a switch, a loop and an agent tool beneath them. Each function tells
 * the world outside that it has run, and each agent's instruction begins with its task.
 */
export function ordersProject(world: string): Files {
  return {
    [`spec/${APP}.agent.yaml`]: `version: 1
root: day
defaults: { model: stand_in }
models:
  stand_in: { provider: openai, name: stand-in, base_url: "${world}/v1" }
types:
  Order: { fields: { id: string, kind: { enum: [refund, question] } } }
functions:
  list_orders: { description: List the orders., returns: list<Order>, idempotent: true }
  look_up: { description: Look it up., params: { task: string }, returns: string, idempotent: true }
  check: { description: Check the books., returns: string, idempotent: true }
  note: { description: Make a note., params: { task: string }, returns: string }
  pay: { description: Pay., params: { task: string }, returns: string, approval: always }
agents:
  day: { sequence: [load, each_order, close] }
  load: { call: list_orders, save_as: orders }
  each_order: { map: { over: orders, as: order, agent: route, concurrency: 2 } }
  route: { switch: { by: order.kind, cases: { refund: cashier, question: clerk } } }
  cashier: { instruction: "{order.id} is to be paid.", tools: [look_up, pay] }
  clerk: { instruction: "{order.id} is to be passed on.", tools: [expert] }
  expert: { description: Knows more., instruction: "expert is your role.", tools: [note, pay] }
  close: { parallel: [audit, writer] }
  audit: { loop: { agents: [checker], max_rounds: 2 } }
  checker: { call: check }
  writer: { instruction: "writer is your role.", tools: [note] }
`,
    [`spec/${APP}.handlers.ts`]: `const effect = (name, result) => async (_, ctx) => {
      const body = JSON.stringify({ runId: ctx.invocationId, name, callId: ctx.functionCallId });
      await (await fetch("${world}/effects", { method: "POST", body })).text();
      return result;
    };
    const orders = [{ id: "A", kind: "refund" }, { id: "B", kind: "question" }, { id: "C", kind: "refund" }];
    const results = { list_orders: orders, look_up: "found", check: "sound", note: "noted", pay: "paid" };
    export default Object.fromEntries(Object.entries(results).map(([name, result]) => [name, effect(name, result)]));`,
  };
}

/** Every call of a run that nothing interrupts and whose approvals are all given, as `name task`. */
export const CALLS: readonly string[] = [
  "check ",
  "check ",
  "list_orders ",
  "look_up A",
  "look_up C",
  "note expert",
  "note writer",
  "pay A",
  "pay C",
  "pay expert",
];
