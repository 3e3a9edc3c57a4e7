import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";

const SPEC = `version: 1
root: main
defaults: { model: openai/any }
state:
  count: { type: integer, default: 0 }
  note?: string
functions:
  pay:
    description: Pays.
    params: { cents: integer, unit: { enum: [eur, usd], default: eur }, memo?: string }
    returns: { fields: { id: string } }
    approval: { when: is_large }
  ping: { description: Pings. }
toolsets:
  desk: { tools: [pay, ping], select: choose }
agents:
  main:
    instruction: Go.
    tools: [desk, aside]
    transfer: [router]
    output: { fields: { total: number } }
    hooks:
      before_agent: [greet]
      after_agent: [greet]
      before_model: [on_request]
      after_model: [on_response]
      before_tool: [on_call]
      after_tool: [on_result]
      on_tool_error: [on_error]
  aside: { description: Helps., instruction: Help. }
  router: { description: Routes., custom: true }
`;

const RIGHT = `import { Runner } from "adk-gen";
import { type AppHandlers, createApp } from "./generated/app.js";

export const handlers = {
  pay: async ({ cents, unit, memo }, ctx) => {
    ctx.state.set("count", ctx.state.get("count") + cents);
    return { id: unit.toUpperCase() + (memo ?? "") };
  },
  ping: () => {},
  is_large: ({ cents }) => cents > 9,
  choose: (ctx) => (ctx.state.get("note") ? ["pay"] : ["pay", "ping"]),
  greet: () => {},
  on_request: (request) => void request.contents.length,
  on_response: (response) => response,
  on_call: (call) => ({ name: call.name }),
  on_result: (_call, result) => result,
  on_error: (_call, error) => error.message,
  router: async function* () {
    yield { actions: { transferToAgent: "main", stateDelta: { count: 1 } } };
  },
} satisfies AppHandlers;

const runner = new Runner({ appName: "app", agent: createApp({ handlers }) });
export const { output } = await runner.ask({ userId: "u", sessionId: "s", message: "Hi" });
export const total: number | undefined = output?.total;

type IsAny<T> = 0 extends 1 & T ? true : false;
type Each<T> = { [K in keyof T]: IsAny<T[K]> }[keyof T];
type Loose = {
  [K in keyof AppHandlers]:
    | IsAny<Awaited<ReturnType<AppHandlers[K]>>>
    | IsAny<Parameters<AppHandlers[K]>[number]>;
}[keyof AppHandlers];
export const nothingIsAny: Loose | Each<Required<Parameters<AppHandlers["pay"]>[0]>> | IsAny<typeof output> extends false ? 1 : 0 = 1;
`;

const MISTAKES = {
  "missing-handler": ["  ping: () => {},\n", ""],
  "extra-handler": ["  ping:", "  pong: () => {},\n  ping:"],
  "unknown-argument": ["{ cents, unit, memo }", "{ cents, unit, memo, euros }"],
  "narrower-argument": ["ping: () =>", "ping: (_: { host: string }) =>"],
  "optional-argument": ['(memo ?? "")', "memo.trim()"],
  "wrong-result": ["{ id: unit", "{ key: unit"],
  "result-that-is-not-json": ["ping: () => {}", "ping: () => new Date()"],
  "undeclared-state-read": ['get("note")', 'get("nope")'],
  "undeclared-state-write": ['set("count"', 'set("nope"'],
  "wrong-state-value": ['ctx.state.get("count") + cents', "unit"],
  "predicate-result": ["cents > 9", "cents"],
  "predicate-argument": ["({ cents }) => cents", "({ euros }) => euros"],
  "selector-choice": ['["pay"]', '["aside"]'],
  "selector-writes-state": ['ctx.state.get("note")', 'ctx.state.set("note", "") === undefined'],
  "agent-hook": ["greet: () => {}", 'greet: () => "hello"'],
  "before-model-hook": ["void request.contents.length", "request.contents.length"],
  "after-model-hook": ["(response) => response", "(response) => response.contents"],
  "before-tool-hook": ["call.name", "call.nope"],
  "after-tool-hook": ["result) => result", "result) => result.id"],
  "error-hook": ["error.message", "error.nope"],
  "custom-agent-target": ['transferToAgent: "main"', 'transferToAgent: "nope"'],
  "custom-agent-state": ["{ count: 1 }", '{ count: "1" }'],
  "custom-agent-event": ["yield { actions", 'yield "hello";\n    yield { actions'],
  "output-field": ["output?.total", "output?.nope"],
  "output-may-be-missing": ["output?.total", "output.total"],
  "no-handlers": ["createApp({ handlers })", "createApp({})"],
} as const;

test("each mistake in a handler is a compile error, while right handlers and the scaffold compile", () => {
  const project = builtProject({ "spec/app.agent.yaml": SPEC, "right.ts": RIGHT });
  for (const [name, [from, to]] of Object.entries(MISTAKES)) {
    project.write({ [`${name}.ts`]: RIGHT });
    project.edit(`${name}.ts`, from, to);
  }
  const { stdout } = project.tsc();
  expect(new Set(stdout.match(/^\S+(?=\.ts\(\d+,\d+\): error)/gm)), stdout).toEqual(new Set(Object.keys(MISTAKES)));
  expect(project.read("generated/app.ts")).toContain("readonly pay: adk.Handler<PayArgs, { id: string }, AppState>;");
});

test("every handler of the scaffold throws when called", async () => {
  const project = builtProject({ "spec/app.agent.yaml": SPEC });
  const { default: handlers } = await import(project.path("spec/app.handlers.ts"));
  expect(Object.keys(handlers)).toHaveLength(11);
  for (const name of Object.keys(handlers)) expect(handlers[name]).toThrow(`not implemented: ${name}`);
});
