import { once } from "node:events";
import { type Agent, inlineData, javascriptTool, mcpToolset, modelAgent, sequenceAgent } from "adk-gen";
import { describe, expect, test } from "vitest";
import { calls, gate, outline, runnerOf, SESSION, scripted, tool } from "../../support/agents.js";
import { ACCEPT, CLIENTS, mcpClient, textsOf } from "../../support/mcp-clients.js";
import { AS_USER, OPERATOR, served } from "../../support/served.js";

const REPORT = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] } as const;
const HI = { message: "Hi", session_id: "s" };
const NOTE = 'To go on with this conversation, pass session_id "s".';
const AS_APPROVER = { authenticate: () => ({ userId: "u", scopes: ["approve"] }) };

function payer(replies = [{ call: "pay", args: { cents: 5 } }, { echo: true }] as never[]) {
  const paid = [];
  const pay = tool("pay", (args) => paid.push(args), { approval: "always" });
  const save = tool("save", (_, ctx) => ctx.artifacts.save("draft.txt", { text: "draft" }));
  return { paid, agent: scripted("a", replies, { tools: [pay, save] }) };
}

function waiter() {
  const started = gate<AbortSignal>();
  const wait = tool("wait", (_, { signal }) => {
    started.open(signal);
    return once(signal, "abort");
  });
  return { started: started.opened, agent: scripted("a", [calls("wait"), { text: "Again." }], { tools: [wait] }) };
}

describe.each(CLIENTS)("with %s", (kind) => {
  const wrapped = (value) => (kind.endsWith("modern") ? value : { result: value });

  async function connected(agent: Agent, options: object = AS_APPROVER, elicit?, headers = {}) {
    const server = await served(agent, options);
    return { ...server, ...(await mcpClient(kind, { url: `${server.url}/apps/app/mcp`, headers }, elicit)) };
  }

  test("the app is one tool, whose result names the session to go on with", async () => {
    const agent = scripted("a", [{ text: "One." }, { text: "Two." }], { description: "Counts." });
    const { tools, call, runner } = await connected(agent, {});
    expect(tools).toMatchObject([{ name: "app", description: "Counts.", inputSchema: { required: ["message"] } }]);
    expect(tools[0].outputSchema).toBeUndefined();
    const first = await call({ message: "Count." });
    const session_id = first._meta["adk-gen/session_id"];
    expect(textsOf(first)).toEqual(["One.", expect.stringContaining(session_id)]);
    expect(first.structuredContent).toBeUndefined();
    await call({ message: "More.", session_id });
    expect(outline(agent.requests[1])).toEqual(["user: Count.", "model: One.", "user: More."]);
    expect(await runner.sessions.list("local")).toHaveLength(1);
  });

  test("the agent's output is the output schema and the structured content", async () => {
    const { tools, call } = await connected(scripted("a", [{ text: '```json\n{"n": 1}\n```' }], { output: REPORT }));
    expect(tools[0].outputSchema).toEqual(REPORT);
    const result = await call(HI);
    expect([result.structuredContent, textsOf(result)]).toEqual([{ n: 1 }, ['{"n":1}', NOTE]]);
  });

  test("an output that is a list of a named type passes the client's check", async () => {
    const output = { type: "array", items: { $ref: "#/$defs/Report" }, $defs: { Report: REPORT } };
    const { call } = await connected(scripted("a", [{ text: '[{"n":1}]' }], { output }));
    expect((await call(HI)).structuredContent).toEqual(wrapped([{ n: 1 }]));
  });

  test("a transfer that ends in plain text passes the client's check", async () => {
    const transfer = [scripted("b", [{ text: "Plain." }])];
    const replies = [{ call: "transfer_to_agent", args: { agent_name: "b" } }, { text: '{"n":1}' }];
    const { call } = await connected(scripted("a", replies, { output: REPORT, transfer }));
    expect((await call(HI)).structuredContent).toEqual(wrapped("Plain."));
    expect((await call(HI)).structuredContent).toEqual(wrapped({ n: 1 }));
  });

  test("a workflow's plain words come beside its earlier output", async () => {
    const agents = [scripted("a", [{ text: '{"n":1}' }], { output: REPORT }), scripted("b", [{ text: "Done." }])];
    const { call } = await connected(sequenceAgent({ name: "both", agents }));
    const result = await call(HI);
    expect([result.structuredContent, textsOf(result)]).toEqual([{ n: 1 }, ["Done.", '{"n":1}', NOTE]]);
  });

  test("a run that a hook ends without the output is a tool error with its words", async () => {
    const hooks = { beforeAgent: [() => ({ role: "model", parts: [{ text: "Closed." }] })] };
    const { call } = await connected(scripted("a", [], { output: REPORT, hooks }));
    const result = await call(HI);
    expect([result.isError, textsOf(result)]).toEqual([true, [expect.stringContaining("without"), "Closed.", NOTE]]);
  });

  test("the files of this turn come back, and one that is too large is named", async () => {
    const files = {
      "a b.csv": inlineData("text/csv", Buffer.from("é,1")),
      "big.bin": inlineData("application/zip", Buffer.alloc(5 * 2 ** 20)),
      "chart.png": inlineData("image/png", Buffer.from("png")),
      "empty.png": inlineData("image/png", Buffer.alloc(0)),
      "latin.txt": inlineData("text/plain", Buffer.from([0xe9])),
    };
    const save = tool("save", async (_, ctx) => {
      for (const [name, part] of Object.entries(files)) await ctx.artifacts.save(name, part);
    });
    const { call } = await connected(
      scripted("a", [calls("save"), { text: "Made." }, { text: "No." }], { tools: [save] }),
    );
    expect((await call(HI)).content.slice(1, -1)).toEqual([
      { type: "resource", resource: { uri: "artifact:///a%20b.csv", mimeType: "text/csv", text: "é,1" } },
      { type: "text", text: "chart.png:" },
      { type: "image", mimeType: "image/png", data: "cG5n" },
      { type: "resource", resource: { uri: "artifact:///empty.png", mimeType: "image/png", blob: "" } },
      { type: "resource", resource: { uri: "artifact:///latin.txt", mimeType: "text/plain", blob: "6Q==" } },
      { type: "text", text: expect.stringMatching(/do not fit.*big\.bin \(5 MiB\)/) },
    ]);
    expect(textsOf(await call(HI))).toEqual(["No.", NOTE]);
  });

  test("progress names the tool at work, and rises", async () => {
    const seen = gate();
    const agent = scripted("a", [calls("look"), { text: "Seen." }], { tools: [tool("look", () => seen.opened)] });
    const reports = [];
    const onprogress = (report) => reports.push(report) && report.message === "a is calling look" && seen.open();
    await (await connected(agent)).call(HI, { onprogress });
    expect(reports.map(({ progress }) => progress)).toEqual(reports.map((_, index) => index + 1));
  });

  test.each(["cancels", "leaves"])("a client that %s ends the run, and frees its slot", async (how) => {
    const { agent, started } = waiter();
    const { call, client, runner, url } = await connected(agent, { ...AS_USER, limits: { runs: 1 } });
    const stop = new AbortController();
    const failed = call(HI, { signal: stop.signal }).catch(() => "stopped");
    await started;
    await (how === "cancels" ? stop.abort() : client.close());
    await runner.idle();
    expect([await failed, (await runner.events()).at(-1).errorCode]).toEqual(["stopped", "cancelled"]);
    const next = await mcpClient(kind, { url: `${url}/apps/app/mcp` });
    expect(textsOf(await next.call(HI))).toEqual(["Again.", NOTE]);
  });

  test("a failed run gives the operator its cause, and an end user an id", async () => {
    const model = {
      name: "broken",
      secrets: () => ["sk-hidden"],
      generateContent() {
        throw new Error("no quota for sk-hidden");
      },
    };
    const agent = () => modelAgent({ name: "a", instruction: "", model });
    const operator = await (await connected(agent(), AS_USER, undefined, OPERATOR)).call(HI);
    expect([operator.isError, textsOf(operator)[0]]).toEqual([true, expect.stringContaining("no quota for [secret]")]);
    const { call, errors } = await connected(agent(), AS_USER);
    const user = await call(HI);
    expect([user.isError, textsOf(user)]).toEqual([true, [expect.stringContaining(errors[0].id), NOTE]]);
    expect(JSON.stringify(user)).not.toContain("quota");
  });

  test.each([
    [{}, /message/],
    [{ message: 1 }, /message/],
    [{ message: "" }, /message is empty/],
    [{ message: "", session_id: "s" }, /no call waits/],
    [{ message: "Hi", approved: true }, /approved/],
    [{ message: "Hi", session_id: ".." }, /session's id must be/],
  ])("the arguments %j get JSON-RPC's error, and store nothing", async (args, cause) => {
    const { call, runner } = await connected(scripted("a", []), {});
    await expect(call(args)).rejects.toMatchObject({ code: -32602, message: expect.stringMatching(cause) });
    expect(await runner.sessions.list("local")).toEqual([]);
  });

  test("an accepted call runs once, and files from before the question come back", async () => {
    const replies = [calls("save"), { call: "pay", args: { to: "a\u202eb\u{e0041}", cents: 5 } }, { text: "Paid." }];
    const { agent, paid } = payer(replies as never[]);
    const { call, questions } = await connected(agent, AS_APPROVER, ACCEPT);
    const result = await call(HI);
    expect(questions.map(({ message }) => message)).toEqual([
      'a asks to call pay with these arguments:\n\n{\n  "to": "a\\u202eb\\udb40\\udc41",\n  "cents": 5\n}\n\nAccept to run the call.',
    ]);
    expect(paid).toHaveLength(1);
    expect(result.content).toMatchObject([{ text: "Paid." }, { resource: { text: "draft" } }, { text: NOTE }]);
  });

  test("each call of each pause has its own question and answer", async () => {
    const pay = (cents) => ({ call: "pay", args: { cents } });
    const { agent, paid } = payer([{ calls: [pay(1), pay(2), pay(3)] }, pay(4), { text: "Done." }] as never[]);
    const actions = { 1: "decline", 2: "accept", 3: "cancel", 4: "accept" };
    const { call } = await connected(agent, AS_APPROVER, ({ message }) => ({ action: actions[/\d/.exec(message)[0]] }));
    expect(textsOf(await call(HI))).toEqual(["Done.", NOTE]);
    expect(paid).toEqual([{ cents: 2 }, { cents: 4 }]);
  });

  test("a run that fails says which approved calls ran, or may have", async () => {
    const pay = tool("pay", ({ n }) => (n === 2 ? Promise.reject(new Error("cut")) : n), { approval: "always" });
    const agent = scripted("a", [{ calls: [1, 2, 3].map((n) => ({ call: "pay", args: { n } })) }], { tools: [pay] });
    const elicit = ({ message }) => ({ action: message.includes("3") ? "decline" : "accept" });
    const result = await (await connected(agent, AS_APPROVER, elicit)).call(HI);
    expect([result.isError, ...textsOf(result)]).toEqual([
      true,
      expect.stringContaining("failed"),
      expect.stringMatching(/again:\n- pay {"n":1} ran\n- pay {"n":2} may have taken effect$/),
      NOTE,
    ]);
  });

  test("a run that fails names a call that its code made with approval", async () => {
    const tools = [javascriptTool({ name: "js", functions: [tool("pay", () => 1, { approval: "always" })] })];
    const agent = scripted("a", [{ call: "js", args: { code: "await pay()" } }], { tools });
    const authenticate = () => ({ userId: "u", scopes: ["approve", "code:execute"] });
    expect(textsOf(await (await connected(agent, { authenticate }, ACCEPT)).call(HI))[1]).toMatch(/:\n- pay {} ran$/);
  });

  test("an empty message has what waits asked again, and denies nothing", async () => {
    const { agent, paid } = payer();
    const { call, url } = await connected(agent);
    expect((await call(HI)).isError).toBe(true);
    const asking = await mcpClient(kind, { url: `${url}/apps/app/mcp` }, ACCEPT);
    expect([textsOf(await asking.call({ ...HI, message: "" })), paid]).toEqual([
      ['{"result":1}', NOTE],
      [{ cents: 5 }],
    ]);
  });

  test("a question holds no run slot and no session", async () => {
    const { agent, paid } = payer();
    const [asked, answered] = [gate(), gate<object>()];
    const { call, runner } = await connected(agent, { ...AS_APPROVER, limits: { runs: 1 } }, () => {
      asked.open();
      return answered.opened;
    });
    const first = call(HI).catch((error) => error);
    await asked.opened;
    await runner.sessions.setState(SESSION, { free: true });
    expect((await call({ ...HI, message: "Never mind." })).isError).toBeUndefined();
    answered.open(ACCEPT());
    expect([(await first).message, paid]).toEqual([expect.stringContaining("already approved or denied"), []]);
  });

  test("a run resumes with the locals of the request that answered", async () => {
    let token = "before";
    const pay = tool("pay", (_, { locals }) => locals, { approval: "always" });
    const authenticate = () => ({ userId: "u", scopes: ["approve"], locals: { token } });
    const { call } = await connected(
      scripted("a", [calls("pay"), { echo: true }], { tools: [pay] }),
      { authenticate },
      () => {
        token = "after";
        return ACCEPT();
      },
    );
    expect(textsOf(await call(HI))[0]).toBe('{"token":"after"}');
  });

  test.each([
    ["a client without elicitation", AS_APPROVER, undefined, "has no elicitation"],
    ["a user without the scope", AS_USER, ACCEPT, 'needs the scope "approve"'],
  ])("%s is told that the call did not run, and can go on", async (_, options, elicit, why) => {
    const { agent, paid } = payer();
    const { call, questions } = await connected(agent, options, elicit);
    const refused = await call(HI);
    expect([refused.isError, textsOf(refused)]).toEqual([
      true,
      [expect.stringMatching(`pay, which did not run.*${why}`), NOTE],
    ]);
    expect(textsOf(await call({ ...HI, message: "I approve." }))[0]).toContain("denied");
    expect([paid, questions]).toEqual([[], []]);
  });

  test("a scope that is lost while the question waits approves nothing", async () => {
    const { agent, paid } = payer();
    let scopes = ["approve"];
    const { call } = await connected(agent, { authenticate: () => ({ userId: "u", scopes }) }, () => {
      scopes = [];
      return ACCEPT();
    });
    const said = await call(HI).then(textsOf, ({ message }) => [message]);
    expect([said[0], paid]).toEqual([expect.stringContaining("needs the scope"), []]);
  });
});

test("progress is throttled, and repeated while nothing changes", async () => {
  const done = gate();
  const tools = [tool("step", () => 1), tool("wait", () => done.opened)];
  const replies = [...Array(40).fill(calls("step")), calls("wait"), { text: "Done." }];
  const { url } = await served(scripted("a", replies, { tools }));
  const messages = [];
  const onprogress = ({ message }) => {
    if (message === "a is calling wait" && message === messages.at(-1)) done.open();
    messages.push(message);
  };
  await (await mcpClient("client 2, modern", { url: `${url}/apps/app/mcp` })).call(HI, { onprogress });
  expect(messages.length).toBeLessThan(20);
});

test("a call ends before a modern client runs out of rounds, and says what ran and how to go on", async () => {
  const replies = Array.from({ length: 12 }, (_, cents) => ({ call: "pay", args: { cents } }));
  const { agent, paid } = payer([...replies, { text: "Done." }] as never[]);
  const { call } = await mcpClient("client 2, modern", { url: `${(await served(agent)).url}/apps/app/mcp` }, ACCEPT);
  const first = await call(HI);
  expect([first.isError, paid.length, ...textsOf(first)]).toEqual([
    true,
    10,
    expect.stringMatching(/did not run.*same session_id and the message ""/),
    expect.stringMatching(/:(\n- pay {"cents":\d} ran){10}$/),
    NOTE,
  ]);
  expect(textsOf(await call({ ...HI, message: "" }))).toEqual(["Done.", NOTE]);
  expect(paid).toEqual(replies.map(({ args }) => args));
});

test("a legacy client that fails to ask approves nothing", async () => {
  const { agent, paid } = payer();
  const server = await served(agent);
  const place = { url: `${server.url}/apps/app/mcp` };
  const broken = await mcpClient("sdk 1", place, () => Promise.reject(new Error("no screen")));
  expect(textsOf(await broken.call(HI))[0]).toMatch(/did not run.*no screen/);
  expect(paid).toEqual([]);
});

test("our own toolset calls it", async () => {
  const { url } = await served(scripted("a", [{ text: '{"n":1}' }], { output: REPORT }));
  const tools = [mcpToolset({ name: "remote", url: `${url}/apps/app/mcp` })];
  const caller = runnerOf(scripted("b", [{ call: "app", args: HI }, { echo: true }], { tools }));
  expect(JSON.parse((await caller.say("Ask.")).text)).toEqual({ n: 1, text: NOTE });
});
