import { InMemoryStore, pythonTool } from "adk-gen";
import { expect, test } from "vitest";
import { Access } from "../../runtime/server/access/access.js";
import { coder } from "../code-mode/desk.js";
import { runnerOf, SESSION, tool } from "../support/agents.js";
import { AS_USER, answerTo, OPERATOR, runOf, S, served } from "../support/served.js";

/** The word "private" is in each host function's arguments, result or error, and nowhere in the code's own text. */
const PRIVATE_CALLS = `look(key="priv" + "ate")
try: fail()
except Exception: pass
`;

function desk(paid: number[] = []) {
  const functions = [
    tool("look", () => "private result"),
    tool("fail", () => Promise.reject(new Error("private failure"))),
    tool("refund", ({ cents }, ctx) => ctx.state.set("paid", paid.push(cents)), { approval: "always" }),
  ];
  return coder("a", [pythonTool({ name: "code", functions })]);
}

const runOfCode = (code: string) => runOf(JSON.stringify([code]));
const recordsIn = (events) => events.flatMap(({ customMetadata }) => customMetadata?.innerCalls ?? []);

test.each(["/run", "/run_sse"])(
  "%s sends only the inner call that waits, which another server approves",
  async (path) => {
    const [store, paid] = [new InMemoryStore(), []];
    const [first, second] = [await served(desk(paid), {}, store), await served(desk(paid), {}, store)];
    const { body: paused } = await first.post(path, runOfCode(`${PRIVATE_CALLS}refund(cents=5)\nrefund(cents=6)`));
    expect(paused).toHaveLength(2);
    const { originalFunctionCall } = paused[1].content.parts[0].functionCall.args;
    expect(originalFunctionCall).toMatchObject({ name: "refund", args: { cents: 5 } });
    expect(Object.keys(paused[1].actions.requestedToolConfirmations)).toEqual([originalFunctionCall.id]);

    const { body: again } = await second.post(path, answerTo(paused, { confirmed: true }));
    expect(again.map(({ actions }) => actions.stateDelta)).toEqual([{ paid: 1 }, {}]);
    const { body: ended } = await first.post(path, answerTo(again, { confirmed: true }));
    expect(ended.map(({ content }) => content.parts[0].functionResponse?.response.status)).toEqual([
      "success",
      undefined,
    ]);
    expect(paid).toEqual([5, 6]);

    const { events } = (await second.get(S)).body;
    expect(events.filter(({ content }) => !content)).toEqual([again[0]]);
    expect(JSON.stringify([paused, again, ended, events])).not.toMatch(/private|innerCalls|resume|position/);
  },
);

test.each([
  ["the operator", {}],
  ["an end user", { showInnerCalls: true, authenticate: () => ({ userId: "u", scopes: ["code:execute"] }) }],
])("the account that a model gets of its stopped code does not reach %s", async (_, options) => {
  const { post, get, runner } = await served(desk(), options);
  await post("/run", runOfCode(`${PRIVATE_CALLS}refund(cents=5)`));
  const { body } = await post("/run", runOf("[]"));
  expect((await runner.results())[0].error).toMatch(/private result.*private failure/s);
  expect(body[0].content.parts[0].functionResponse.response.error).toMatch(/^the user denied .* stand\.$/);
  expect(JSON.stringify([body, (await get(S)).body])).not.toContain("private");
});

test("the account of code that fails with no pause reaches the model and no client", async () => {
  const { post, get, runner } = await served(desk(), {});
  const { body } = await post("/run", runOfCode(`${PRIVATE_CALLS}1 / 0`));
  expect((await runner.results())[0].stderr).toMatch(/ZeroDivisionError.*private result.*private failure/s);
  const shown = JSON.stringify([body, (await get(S)).body]);
  expect(shown).toContain("ZeroDivisionError");
  expect(shown).not.toContain("private");
});

test("no protocol is given a pause's position, or the account in the result of code that could not go on", async () => {
  const runner = runnerOf(desk());
  const { pending } = await runner.say(JSON.stringify([`${PRIVATE_CALLS}refund(cents=5)`]));
  const forgetful = runnerOf(desk());
  await forgetful.sessions.create(SESSION, {}, await runner.events());
  await forgetful.answer(pending[0]);
  expect((await forgetful.results())[0].stderr).toContain("private result");
  const shown = JSON.stringify((await forgetful.events()).map((event) => new Access(undefined).shown(event)));
  expect(shown).toContain("the call that waited did not run");
  expect(shown).not.toMatch(/private|"resume"/);
});

test.each([
  [true, 'refund {"cents":5} gave {"result":"private receipt"}'],
  [false, undefined],
])(
  "a rewind's note, which quotes inner results, reaches only the operator with showInnerCalls: %s",
  async (showInnerCalls, told) => {
    const functions = [tool("refund", () => "private receipt", { approval: "always" })];
    const { post, get } = await served(coder("a", [pythonTool({ name: "code", functions })]), {
      ...AS_USER,
      showInnerCalls,
    });
    const { body: paused } = await post("/run", runOfCode("refund(cents=5)\nNone"), OPERATOR);
    await post("/run", answerTo(paused, { confirmed: true }), OPERATOR);
    const rewound = await post(`${S}/rewind`, { rewindBeforeInvocationId: paused[0].invocationId });
    expect(rewound.status).toBe(200);
    expect(JSON.stringify([rewound.body, (await get(S)).body])).not.toContain("private");
    const { rewindNote } = (await get(S, OPERATOR)).body.events.at(-1).customMetadata;
    expect(rewindNote).toEqual(told && expect.stringContaining(told));
  },
);

test("showInnerCalls gives the records to the operator", async () => {
  const { post, get } = await served(desk(), { ...AS_USER, showInnerCalls: true });
  const { body } = await post("/run", runOfCode(PRIVATE_CALLS), OPERATOR);
  expect(recordsIn(body).filter(({ status }) => status === "ended")).toMatchObject([
    { name: "look", args: { key: "private" }, response: { result: "private result" } },
    { name: "fail", failure: "threw" },
  ]);
  expect(recordsIn((await get(S, OPERATOR)).body.events)).toEqual(recordsIn(body));
  expect(recordsIn((await get(S)).body.events)).toEqual([]);
});
