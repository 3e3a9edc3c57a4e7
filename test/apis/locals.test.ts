import { context, propagation, trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { apiToolset, pythonTool } from "adk-gen";
import { expect, onTestFinished, test, vi } from "vitest";
import { executeTool } from "../../runtime/tools/execute.js";
import { calls, collect, gate, runnerOf, SESSION, scripted, tool } from "../support/agents.js";
import { newDatabase, openAt, storedText } from "../support/stores.js";
import { DOCUMENT, echo, FIRST, SECOND } from "./echoing-api.js";
import { type Answer, built, connected, restServer } from "./harness.js";

const HEADERS = { headers: { Authorization: { from_locals: "token" } } };

async function withLocals(answer?: Answer, api: object = HEADERS) {
  const server = await connected(DOCUMENT, answer, api);
  return { ...server, me: (locals) => executeTool(server.tool("me"), {}, { ...server.ctx, locals }) };
}

test("calls at the same time each send their own user's value, through a retry too", async () => {
  const bothArrived = gate();
  const { me, seen } = await withLocals(async (response, { headers }) => {
    const isRetry = seen.length > 2;
    if (seen.length === 2) bothArrived.open();
    await bothArrived.opened;
    response.writeHead(isRetry ? 200 : 503, { "retry-after": "0" }).end(headers.authorization.slice(0, 5));
  });
  expect(await Promise.all([me({ token: FIRST }), me({ token: `${SECOND}\n` })])).toEqual(["first", "secon"]);
  expect(seen.map(({ headers }) => headers.authorization).sort()).toEqual([FIRST, FIRST, SECOND, SECOND]);
  await expect(me({})).rejects.toThrow("was not sent");
});

test.each([
  [undefined, "this run was not given"],
  [12345678, "is not text"],
  [" ", "is empty"],
  [`${FIRST}\r\nX-More: 1`, "is not one line of Latin-1 text"],
])("the local %j fails the call, and nothing is sent", async (token, problem) => {
  const { me, seen } = await withLocals();
  await expect(me({ token })).rejects.toMatchObject({
    message: `me was not sent: the API "api" takes its Authorization header from locals.token, which ${problem}`,
  });
  expect(seen).toEqual([]);
});

test("the value follows no redirect to another origin", async () => {
  const other = await restServer();
  const { me } = await withLocals((response) => response.writeHead(307, { location: `${other.url}/me` }).end());
  await expect(me({ token: FIRST })).rejects.toThrow("was not followed");
  expect(other.seen).toEqual([]);
});

test("a header that is named like a setting is data in a reply, unless its local is named like a secret", async () => {
  const headers = {
    "X-Org-Id": { from_locals: "org" },
    "X-Account": { from_locals: "apiKey" },
    "X-Pass": { from_locals: "it" },
  };
  const { me } = await withLocals(
    (response, { headers }) => response.end([headers["x-org-id"], headers["x-account"], headers["x-pass"]].join()),
    { headers },
  );
  expect(await me({ org: "org-12345678", apiKey: FIRST, it: SECOND })).toBe("org-12345678,[secret],[secret]");
});

test("no local reaches an event, the store, a span or a model, though an API and errors quote it, across a pause", async () => {
  vi.stubEnv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => {
    for (const api of [trace, context, propagation]) api.disable();
    vi.unstubAllEnvs();
  });
  const { url, seen } = await restServer(echo);
  const operation = (method: string, path: string) => ({ method, path, parameters: { type: "object" } });
  const api = apiToolset({
    name: "api",
    baseUrl: url,
    headers: { Authorization: { fromLocals: "token" } },
    operations: {
      me: operation("GET", "/me"),
      file: operation("GET", "/file"),
      refused: operation("GET", "/refused"),
      pay: operation("POST", "/pay"),
    },
  });
  const quote = ({ locals }) => Promise.reject(new Error(`refused ${locals.token.slice(7)} and ${locals.db.password}`));
  const hooks = { beforeAgent: [(ctx) => (ctx.sessionId === "fails" ? quote(ctx) : undefined)] };
  const tools = [
    api,
    tool("quotes", (_, ctx) => quote(ctx)),
    pythonTool({ name: "python", mode: "repl", functions: [api] }),
  ];
  const code = "kept = [api.me(), api.pay()]\nkept";
  const replies = [calls("me", "file", "refused", "quotes"), { call: "python", args: { code } }, { text: "Done." }];
  const agent = scripted("a", replies, { tools, hooks });
  const database = await newDatabase("sqlite");
  const runner = runnerOf(agent, await openAt(database));
  const localsOf = (token: string) => ({ token: `Bearer ${token}`, db: { password: `${token}-db` } });

  const before = await collect(runner.run({ ...SESSION, message: "Pay the bill.", locals: localsOf(FIRST) }));
  const paused = storedText(database);
  const approvals = Object.keys(before.at(-1).actions.requestedToolConfirmations).map((id) => ({ id, approved: true }));
  const after = await collect(runner.run({ ...SESSION, approvals, locals: localsOf(SECOND) }));
  await expect(runner.say("Fail.", { sessionId: "fails", locals: localsOf(FIRST) })).rejects.toThrow("refused");

  expect(seen.map(({ headers }) => headers.authorization.slice(7))).toEqual([FIRST, FIRST, FIRST, FIRST, SECOND]);
  const places = {
    events: [before, after, await runner.events()],
    store: [paused, storedText(database)],
    spans: exporter
      .getFinishedSpans()
      .map(({ name, attributes, events, status }) => [name, attributes, events, status]),
    model: agent.requests,
  };
  for (const [name, held] of Object.entries(places)) {
    const text = JSON.stringify(held);
    for (const there of ["Pay the bill.", "[secret]"]) expect(text.includes(there), `${name}: ${there}`).toBe(true);
    for (const token of [FIRST, SECOND]) expect(text.includes(token), `${name}: ${token}`).toBe(false);
  }
});

test("the module and the grants page name the key", () => {
  const { problems, file } = built(DOCUMENT, HEADERS);
  expect(problems).toEqual([]);
  expect(file("ts")).toContain('Authorization: { fromLocals: "token" }');
  expect(file("grants.md")).toContain("the header `Authorization`, from the run's `locals.token`");
});

const LOCAL = { from_locals: "token" };
const ELSEWHERE = "misplaced-key: only an API's headers take from_locals; write from_env here";
const header = (value: object) => ({ headers: { Authorization: value } });

test.each([
  [{ base_url: LOCAL }, {}, ELSEWHERE],
  [{}, { models: { m: { provider: "openai", name: "m", ...header(LOCAL) } } }, ELSEWHERE],
  [{}, { mcp: { s: { url: "http://localhost:1/mcp", ...header(LOCAL) } } }, ELSEWHERE],
  [{}, { sandboxes: { python: { env: { TOKEN: LOCAL } } } }, ELSEWHERE],
  [header({ ...LOCAL, default: "x" }), {}, "misplaced-key: default goes with from_env, not with from_locals"],
  [header({ ...LOCAL, from_env: "X" }), {}, expect.stringMatching(/^conflicting-keys: /)],
  [header({}), {}, expect.stringMatching(/^missing-key: .*from_env or from_locals/)],
  [header({ from_local: "token" }), {}, 'unknown-key: unknown key "from_local"; did you mean "from_locals"?'],
  [header({ from_locals: "user.token" }), {}, "invalid-name: write one key of the run's locals here, such as token"],
  [
    HEADERS,
    { tests: [{ name: "t", locals: { token: 1 }, turns: [{ user: "Hi" }] }] },
    'wrong-kind: "token" must be text, since an API sends it as a header',
  ],
])("the build refuses %j %j", (api, more, problem) => {
  expect(built(DOCUMENT, api, more).problems).toEqual([problem]);
});
