import { callAgent, customAgent, loopAgent, mapAgent, sequenceAgent } from "adk-gen";
import { expect, test } from "vitest";
import { outputSchemaOf } from "../../../runtime/server/protocols/mcp/output-schema.js";
import { scripted, tool } from "../../support/agents.js";

const TEXT = { type: "string" } as const;
const A = { type: "object", properties: { a: TEXT } } as const;
const B = { type: "object", properties: { b: TEXT } } as const;
const named = (type) => ({ $ref: "#/$defs/Named", $defs: { Named: type } });
const giving = (name: string, output?, more = {}) => scripted(name, [], { output, ...more });
const calling = (response?) => callAgent({ name: "call", tool: tool("t", () => 1, { response }) });

test.each([
  ["a named object is given in place", giving("a", named(A)), A],
  ["agents that are called as tools do not count", giving("a", A, { tools: [giving("b", B)] }), A],
  ["a transfer adds its text", giving("a", A, { transfer: [giving("b")] }), { anyOf: [A, TEXT] }],
  ["objects alone stay an object", giving("a", A, { transfer: [giving("b", B)] }), { type: "object", anyOf: [A, B] }],
  ["two types of one name give none", giving("a", named(A), { transfer: [giving("b", named(B))] }), undefined],
  ["text alone gives none", giving("a", undefined, { transfer: [giving("b")] }), undefined],
  [
    "a sequence gives its last output",
    sequenceAgent({ name: "s", agents: [giving("a"), giving("b", B), giving("c")] }),
    B,
  ],
  [
    "a map gives a list",
    mapAgent({ name: "m", over: "all", as: "one", agent: giving("a", named(A)) }),
    { type: "array", items: A },
  ],
  ["a call gives its tool's result", calling(A), A],
  ["a call of unknown type gives none", calling(), undefined],
  ["a custom agent gives none", customAgent({ name: "c", agents: [giving("a", A)], async *run() {} }), undefined],
  [
    "a loop can end at any step",
    loopAgent({ name: "l", maxRounds: 2, agents: [giving("a"), giving("b", B)] }),
    { anyOf: [TEXT, B] },
  ],
])("%s", (_, agent, schema) => {
  expect(outputSchemaOf(agent)).toEqual(schema);
});

test("a type that refers to itself still does inside a union", () => {
  const tree = (ref) => ({ type: "object", properties: { children: { type: "array", items: { $ref: ref } } } });
  expect(outputSchemaOf(giving("a", tree("#"), { transfer: [giving("b")] }))).toEqual({
    anyOf: [tree("#/$defs/Root"), TEXT],
    $defs: { Root: tree("#/$defs/Root") },
  });
});
