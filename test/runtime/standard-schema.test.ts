import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { callAgent, functionTool, InMemoryStore, javascriptTool, modelAgent, pythonTool, sequenceAgent } from "adk-gen";
import { scope, type } from "arktype";
import * as v from "valibot";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { checkSchema } from "../../runtime/values/schema/keywords.js";
import { runnerOf, scripted } from "../support/agents.js";
import { STRICT_APIS, strictProvider } from "../support/strict-providers.js";

const DAY = "2030-01-31T09:30:00.000Z";

/** One schema in each library, with a transform, a default, an optional field and a refinement. */
const BOOKINGS = {
  zod: z.object({
    at: z.iso.datetime().transform((text) => new Date(text)),
    seats: z.int().default(2),
    note: z.string().optional(),
    guests: z.array(z.object({ name: z.string().refine((name) => name !== "Eve", "is barred") })),
  }),
  valibot: toStandardJsonSchema(
    v.object({
      at: v.pipe(v.string(), v.trim(), v.isoTimestamp(), v.toDate()),
      seats: v.optional(v.number(), 2),
      note: v.optional(v.string()),
      guests: v.array(
        v.object({
          name: v.pipe(
            v.string(),
            v.check((name) => name !== "Eve", "is barred"),
          ),
        }),
      ),
    }),
  ),
  arktype: type({
    at: "string.date.iso.parse",
    seats: "number = 2",
    "note?": "string",
    guests: type({
      name: type("string").narrow((name, ctx) => name !== "Eve" || ctx.reject({ message: "is barred" })),
    }).array(),
  }),
};
const SENT = { at: DAY, guests: [{ name: "Ada" }] };
const BARRED = { at: DAY, guests: [{ name: "Ada" }, { name: "Eve" }] };
const PARSED = { at: new Date(DAY), seats: 2, guests: [{ name: "Ada" }] };

/** A runner whose model makes these calls of one tool, one after another. */
function calling(options, argsOfCalls: object[], agentOptions = {}, store = undefined) {
  const execute = vi.fn(options.execute ?? (() => "ok"));
  const tool = functionTool({ name: "t", ...options, execute });
  const replies = [...argsOfCalls.map((args) => ({ call: "t", args })), { text: "Done." }];
  const runner = runnerOf(scripted("a", replies, { tools: [tool], ...agentOptions }), store);
  return Object.assign(runner, { tool, received: () => execute.mock.calls.map(([args]) => args) });
}

describe.each(Object.entries(BOOKINGS))("a schema of %s", (_, schema) => {
  test("gives the handler what it parsed, while the log and the hooks hold the JSON", async () => {
    const hooked = [];
    const hooks = { beforeTool: [({ args }) => void hooked.push(args)] };
    const runner = calling({ parameters: schema }, [SENT], { hooks });
    await runner.say("Book.");
    expect(runner.received()).toEqual([PARSED]);
    expect(hooked).toEqual([SENT]);
    expect((await runner.events())[1].content.parts[0].functionCall.args).toEqual(SENT);
  });

  test("tells the model of a refinement with its path, and runs the corrected call", async () => {
    const runner = calling({ parameters: schema }, [BARRED, SENT]);
    await runner.say("Book.");
    expect(await runner.results()).toEqual([
      { error: "invalid arguments for t: guests[1].name: is barred" },
      { result: "ok" },
    ]);
    expect(runner.received()).toEqual([PARSED]);
  });

  test("takes a null for an optional field, and JSON that came as text", async () => {
    const runner = calling({ parameters: schema }, [{ at: DAY, note: null, seats: null, guests: '[{"name":"Ada"}]' }]);
    await runner.say("Book.");
    expect(runner.received()).toEqual([PARSED]);
  });

  test("shows JSON with its defaults for approval, and another runner runs just that", async () => {
    const store = new InMemoryStore();
    const approval = vi.fn(({ at }) => at.getUTCFullYear() === 2030);
    const { pending } = await calling({ parameters: schema, approval }, [SENT], {}, store).say("Book.");
    expect(approval).toHaveReturnedWith(true);
    expect(pending[0].args).toEqual({ ...SENT, seats: 2 });
    const later = calling({ parameters: schema, approval }, [], {}, store);
    await later.answer(pending[0]);
    expect(later.received()).toEqual([PARSED]);
  });

  test("as an output, has an answer corrected, and stores the JSON form of what it parsed", async () => {
    const replies = [BARRED, { ...SENT, note: null }].map((value) => ({ text: JSON.stringify(value) }));
    const agent = scripted("a", replies, { output: schema, saveAs: "booking" });
    const runner = runnerOf(agent);
    expect((await runner.say("Book.")).output).toEqual(PARSED);
    expect(agent.requests[1].contents.at(-1).parts[0].text).toContain("not valid: guests[1].name: is barred.");
    expect((await runner.events()).at(-1).output).toEqual({ ...SENT, seats: 2 });
    expect(await runner.state()).toEqual({ booking: { ...SENT, seats: 2 } });
  });

  test("as a response, checks the result and gives its JSON form, which fits the declared response", async () => {
    const runner = calling({ response: schema, execute: vi.fn().mockReturnValueOnce(BARRED).mockReturnValue(SENT) }, [
      {},
      {},
    ]);
    await runner.say("Book.");
    expect(await runner.results()).toEqual([
      { error: "t returned an invalid result: guests[1].name: is barred; the call may have taken effect" },
      { ...SENT, seats: 2 },
    ]);
    // With hooks, a call step checks the value against `response`.
    const step = callAgent({ name: "step", tool: runner.tool, hooks: { afterTool: [() => {}] } });
    expect((await runnerOf(step).say("Go.")).output).toEqual({ ...SENT, seats: 2 });
  });

  test.each([
    ["Python", pythonTool, `book("${DAY}", guests=[{"name": "Ada"}])`, /def book\(at: str, .*seats: (int|float) = 2/],
    ["JavaScript", javascriptTool, `await book(${JSON.stringify(SENT)})`, /seats\?: number/],
  ])("types the stub of a host function in %s, and parses its calls", async (_, sandbox, code, stub) => {
    const book = functionTool({
      name: "book",
      parameters: schema,
      execute: ({ at, seats }) => at.getUTCDate() + seats,
    });
    const tool = sandbox({ name: "code", functions: [book] });
    const runner = runnerOf(scripted("a", [{ call: "code", args: { code } }, { text: "Done." }], { tools: [tool] }));
    await runner.say("Book.");
    expect(tool.description).toMatch(stub);
    expect(await runner.results()).toMatchObject([{ status: "success", output: 33 }]);
  });
});

test("each transform and async refinement runs once in a call, and a predicate cannot change what runs", async () => {
  const [double, isFree] = [vi.fn((n) => n * 2), vi.fn(async () => true)];
  const parameters = z.object({ n: z.number().transform(double), room: z.string().refine(isFree) });
  const approval = (args) => !Object.assign(args, { n: 0 });
  const runner = calling({ parameters, approval }, [{ n: 1, room: "a" }]);
  await runner.say("Go.");
  expect(runner.received()).toEqual([{ n: 2, room: "a" }]);
  expect([double.mock.calls.length, isFree.mock.calls.length]).toEqual([1, 1]);
});

test.each([
  z.object({ room: z.string().refine(async (room) => room === "a" || Promise.reject(new Error("it is down"))) }),
  toStandardJsonSchema(
    v.objectAsync({
      room: v.pipeAsync(
        v.string(),
        v.checkAsync(async (room) => room === "a" || Promise.reject(new Error("it is down"))),
      ),
    }),
  ),
])("an async refinement that throws fails only its call", async (parameters) => {
  const runner = calling({ parameters }, [{ room: "b" }, { room: "a" }]);
  await runner.say("Go.");
  expect(await runner.results()).toEqual([{ error: "it is down" }, { result: "ok" }]);
});

test("a default that varies is fixed when it is shown, and is new for each call", async () => {
  let next = 0;
  const parameters = z.object({ lines: z.array(z.object({ key: z.number().default(() => next++) })) });
  const runner = calling({ parameters, approval: "always" }, [{ lines: [{}] }, { lines: [{}] }]);
  const [first] = (await runner.say("Go.")).pending;
  const [second] = (await runner.answer(first)).pending;
  await runner.answer(second);
  expect(runner.received()).toEqual([first.args, second.args]);
  expect(first.args).not.toEqual(second.args);
});

test("an approved call is not transformed twice, nor is its default, and what a transform adds is not shown", async () => {
  const cents = z.number().transform((euros) => euros * 100);
  const parameters = z.object({ sum: cents, fee: cents.prefault(1) }).transform((args) => ({ ...args, added: true }));
  const runner = calling({ parameters, approval: "always" }, [{ sum: 5 }]);
  const { pending } = await runner.say("Go.");
  expect(pending[0].args).toEqual({ sum: 5 });
  await runner.answer(pending[0]);
  expect(runner.received()).toEqual([{ sum: 500, fee: 100, added: true }]);
});

test("coercion is the library's, also to types that JSON lacks", async () => {
  const parameters = z.object({ n: z.coerce.number(), at: z.coerce.date(), id: z.coerce.bigint().default(1n) });
  const runner = calling({ parameters }, [{ n: "0x10", at: DAY, id: "12345678901234567890" }]);
  await runner.say("Go.");
  expect(runner.received()).toEqual([{ n: 16, at: new Date(DAY), id: 12345678901234567890n }]);
  expect(runner.tool.parameters.properties.at).toEqual({ type: "string", format: "date-time" });
});

test("a tool that is called directly still parses its arguments", async () => {
  const tool = functionTool({ name: "t", parameters: BOOKINGS.zod, execute: (args) => args });
  expect(await tool.execute(SENT, undefined)).toEqual(PARSED);
  await expect(tool.execute(BARRED, undefined)).rejects.toMatchObject({ code: "invalid_arguments" });
});

test("the model hears of the first ten issues", async () => {
  const runner = calling({ parameters: z.object({ ids: z.array(z.string()) }) }, [{ ids: Array(25).fill(1) }]);
  await runner.say("Go.");
  expect((await runner.results())[0].error).toMatch(
    /^invalid arguments for t: ids\[0\]: .*; ids\[9\]: [^;]*; and 15 more$/,
  );
});

test("a result's dates, big integers, sets and maps become JSON, and one that has no such form fails", async () => {
  const response = z.object({ at: z.date(), id: z.bigint(), tags: z.set(z.string()), more: z.any() });
  const result = { at: new Date(DAY), id: 7n, tags: new Set(["a"]), more: new Map([["k", 1]]) };
  const execute = vi
    .fn()
    .mockReturnValueOnce(result)
    .mockReturnValue({ ...result, more: Number.NaN });
  const runner = calling({ response, execute }, [{}, {}]);
  await runner.say("Go.");
  expect(await runner.results()).toEqual([
    { at: DAY, id: "7", tags: ["a"], more: { k: 1 } },
    { error: expect.stringContaining("it holds NaN") },
  ]);
});

test("a calling agent gets an output as JSON, and a later output takes the place of a parsed one", async () => {
  const dated = (name) => scripted(name, [{ text: `"${DAY}"` }], { output: z.coerce.date() });
  const replies = [{ call: "inner", args: { request: "When?" } }, { text: `"${DAY}"` }];
  const last = scripted("last", replies, { tools: [dated("inner")], output: { type: "string" } });
  const runner = runnerOf(sequenceAgent({ name: "all", agents: [dated("first"), last] }));
  expect((await runner.say("Go.")).output).toBe(DAY);
  expect(await runner.results()).toEqual([{ result: DAY }]);
});

test("an output schema that throws fails the run, and names the agent", async () => {
  const output = z.string().transform((text) => new URL(text));
  await expect(runnerOf(scripted("a", [{ text: '"x"' }], { output })).say("Go.")).rejects.toThrow(
    'the output schema of "a" failed: Invalid URL',
  );
});

test.each([
  ["plain Valibot", v.object({}), /offers no JSON Schema.*toStandardJsonSchema\(\) from @valibot\/to-json-schema/],
  ["Zod 3", z3.object({}), /offers no JSON Schema.*use Zod 4/],
  ["zod/mini", mini.object({}), /offers no JSON Schema.*pass z\.toJSONSchema\(schema, /],
  ["a bare shape", { a: z.string() }, /such as z\.object\(/],
  ["a bare shape whose key is a keyword", { description: type("string") }, /such as z\.object\(/],
  ["a bare shape of Valibot", { a: v.string() }, /such as z\.object\(/],
  ["Zod within a JSON Schema", { type: "object", properties: { a: z.string() } }, /such as z\.object\(/],
  ["a Date of Zod", z.object({ at: z.date() }), /has no JSON Schema: Date .*such as a string, and transform it/],
  ["a Date of Valibot", toStandardJsonSchema(v.object({ at: v.date() })), /has no JSON Schema: .*"date"/],
  ["a Date of ArkType", type({ at: "Date" }), /has no JSON Schema: a Date is not JSON/],
])("%s is refused at once, with the cure", (_, schema, message) => {
  expect(() => functionTool({ name: "t", parameters: schema, execute() {} })).toThrow(message);
  expect(() => scripted("a", [], { output: schema })).toThrow(message);
});

test("the cure for zod/mini works", async () => {
  const parameters = mini.toJSONSchema(mini.object({ n: mini.number().check(mini.refine((n) => n > 1, "is small")) }));
  const runner = calling({ parameters }, [{ n: 1 }, { n: 2 }]);
  await runner.say("Go.");
  expect(await runner.results()).toEqual([{ error: "invalid arguments for t: n: is small" }, { result: "ok" }]);
});

test("a JSON Schema may hold what z.toJSONSchema returns", async () => {
  const parameters = { type: "object", properties: { n: z.toJSONSchema(z.number().min(2)) } };
  const runner = calling({ parameters }, [{ n: 1 }, { n: 2 }]);
  await runner.say("Go.");
  expect(await runner.results()).toEqual([{ error: expect.stringContaining("invalid arguments") }, { result: "ok" }]);
});

test("parameters must be an object", () => {
  expect(() => functionTool({ name: "t", parameters: z.string(), execute() {} })).toThrow("must be of an object");
});

test("the model is shown each rule, as a keyword or in words, and no boilerplate", () => {
  const parameters = z.object({
    id: z.cuid().describe("The order."),
    mail: z.email(),
    count: z.int().positive(),
    pair: z.tuple([z.string(), z.number()]),
    byKey: z.record(z.string().min(2), z.boolean()),
  });
  expect(functionTool({ name: "t", parameters, execute() {} }).parameters).toEqual({
    type: "object",
    properties: {
      id: { type: "string", pattern: expect.stringMatching(/^\^/), description: 'The order. (format: "cuid")' },
      mail: { type: "string", format: "email" },
      count: { type: "integer", exclusiveMinimum: 0 },
      pair: {
        type: "array",
        items: { anyOf: [{ type: "string" }, { type: "number" }] },
        minItems: 2,
        maxItems: 2,
        description: '(prefixItems: [{"type":"string"},{"type":"number"}])',
      },
      byKey: {
        type: "object",
        additionalProperties: { type: "boolean" },
        description: '(propertyNames: {"type":"string","minLength":2})',
      },
    },
    required: ["id", "mail", "count", "pair", "byKey"],
    additionalProperties: false,
  });
});

const TREE = z.object({
  name: z.string(),
  get children() {
    return z.array(TREE);
  },
});
const VALIBOT_TREE = v.object({ name: v.string(), children: v.array(v.lazy(() => VALIBOT_TREE)) });
const A_TREE = { name: "a", children: [{ name: "b", children: [] }] };
const AWKWARD = [
  ["Zod's recursion", TREE, A_TREE],
  ["a named schema", z.object({ tree: TREE.meta({ id: "A tree" }) }).meta({ id: "Top" }), { tree: A_TREE }],
  ["Valibot's recursion", toStandardJsonSchema(VALIBOT_TREE), A_TREE],
  ["ArkType's recursion", scope({ Tree: { name: "string", children: "Tree[]" } }).export().Tree, A_TREE],
  [
    "a union",
    z.discriminatedUnion("kind", [z.object({ kind: z.literal("a") }), z.object({ kind: z.literal("b"), n: z.int() })]),
    { kind: "b", n: 1 },
  ],
  [
    "an intersection",
    toStandardJsonSchema(v.intersect([v.object({ a: v.string() }), v.object({ b: v.picklist([1, 2]) })])),
    { a: "x", b: 2 },
  ],
  [
    "tuples, records and formats",
    z.object({
      id: z.cuid(),
      row: z.tuple([z.string()], z.number()),
      none: z.tuple([]),
      byKey: z.record(z.enum(["a"]), z.json()),
      never: z.never().optional(),
      flag: z.literal([true, null]),
    }),
    { id: "cjld2cjxh0000qzrmn831i7rn", row: ["a", 1], none: [], byKey: { a: [1] }, flag: null },
  ],
  [
    "ArkType's index",
    type({ "[/^x/]": "number", row: ["string", "number?"], any: "unknown[]" }),
    { x1: 1, row: ["a"], any: [] },
  ],
] as const;

describe.each(STRICT_APIS)("on %s", (api) => {
  test.each(AWKWARD)("%s is not refused as parameters, response or output", async (_, schema, value) => {
    const answers = [{ calls: [{ name: "t", args: value }] }, { text: JSON.stringify(value) }];
    const { model, refusals } = await strictProvider(api, { reply: () => answers.shift() });
    const tool = functionTool({ name: "t", parameters: schema, response: schema, execute: (args) => args });
    for (const described of [tool.parameters, tool.response]) checkSchema(described, "t");
    const runner = runnerOf(modelAgent({ name: "a", model, instruction: "", tools: [tool], output: schema }));
    expect((await runner.say("Go.")).output).toEqual(value);
    expect(await runner.results()).toEqual([value]);
    expect(refusals).toEqual([]);
  });
});

test("a plain object gets OpenAI's strict output", async () => {
  const { model, requests } = await strictProvider("chat", { reply: () => ({ text: '{"n":1}' }) });
  await runnerOf(modelAgent({ name: "a", model, instruction: "", output: z.object({ n: z.int() }) })).say("Go.");
  expect(requests[0].body.response_format.json_schema.strict).toBe(true);
});
