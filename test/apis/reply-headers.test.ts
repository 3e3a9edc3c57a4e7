import { apiToolset, pythonTool } from "adk-gen";
import { expect, test } from "vitest";
import { runnerOf, scripted } from "../support/agents.js";
import { read } from "../support/manual.js";
import { type Answer, built, connected, openApi, restServer } from "./harness.js";

const DOCUMENT = openApi({
  "/invoices": {
    get: {
      operationId: "listInvoices",
      parameters: ["customer", "page"].map((name) => ({ name, in: "query" })),
      responses: {
        200: { content: { "application/json": { schema: { type: "array", items: { type: "integer" } } } } },
      },
    },
    post: { operationId: "add" },
  },
  "/admin": { get: { operationId: "admin" } },
});
const LISTING = { reply_headers: ["Link", "X-Total-Count"] };

const answer =
  (status: number, headers: object, body = ""): Answer =>
  (response) =>
    response.writeHead(status, { ...headers }).end(body);

test("a call gives the listed headers that its reply has, as the spec spells them, and no other", async () => {
  const reply = answer(200, { "x-total-count": "7", etag: '"a"', "set-cookie": "id=1" }, "[1]");
  expect(await (await connected(DOCUMENT, reply, LISTING)).call("listInvoices")).toEqual({
    body: [1],
    headers: { "X-Total-Count": "7" },
  });
  expect(await (await connected(DOCUMENT, reply)).call("listInvoices")).toEqual([1]);
});

test.each([
  [201, null],
  [303, { accepted: true, location: "/admin" }],
])("a %i with no body has the same shape", async (status, body) => {
  const api = { operations: ["add"], reply_headers: ["Location"] };
  const { call } = await connected(DOCUMENT, answer(status, { location: "/admin" }), api);
  expect(await call("add")).toEqual({ body, headers: { Location: "/admin" } });
});

test("the manual's program follows Link to the last page", async () => {
  const pages: Answer = (response, request) => {
    const page = Number(new URL(request.url, "http://a").searchParams.get("page"));
    const link = page < 3 ? `</invoices?page=${page + 1}>; rel="next"` : '</invoices?page=1>; rel="first"';
    answer(200, { link }, `[${page}]`)(response, request);
  };
  const { toolset } = await connected(DOCUMENT, pages, LISTING);
  const [, program] = /## Headers and paging.*?```text\n(.*?)```/s.exec(read("docs/apis.md"));
  const tools = [pythonTool({ name: "code", functions: [{ ...toolset, name: "billing" }] })];
  const agent = scripted("a", [{ call: "code", args: { code: `${program}invoices` } }, { text: "done" }], { tools });
  const runner = runnerOf(agent);
  await runner.say("Go");
  expect(await runner.results()).toMatchObject([{ output: [1, 2, 3] }]);
  expect(agent.requests[0].tools[0].description).toMatch(/X-Total-Count.*body: list\[int\]/s);
});

test.each(["k%2B1", "k+1", "a-long-key%2B1"])(
  "the key %s is hidden in a link, and a page's token is kept",
  async (key) => {
    const { url } = await restServer((response, request) => {
      const headers = { link: `<${request.url}&page_token=abc>; rel="next"`, "x-next-page-token": "abc" };
      answer(200, { ...headers, "x-caller": request.headers.authorization })(response, request);
    });
    const api = {
      reply_headers: ["Link", "X-Next-Page-Token", "X-Caller"],
      headers: { Authorization: { from_env: "AUTH" } },
    };
    const { call } = await connected(DOCUMENT, undefined, api, {
      URL: `${url}?key=${key}`,
      AUTH: "Bearer open-sesame",
    });
    expect(await call("listInvoices")).toEqual({
      body: null,
      headers: {
        Link: '</invoices?key=[secret]&page_token=abc>; rel="next"',
        "X-Next-Page-Token": "abc",
        "X-Caller": "[secret]",
      },
    });
  },
);

test("a key in the base path is hidden in a link", async () => {
  const { url } = await restServer((response, request) =>
    answer(200, { link: `<https://a.example${request.url}?page=2>; rel="next"` })(response, request),
  );
  const { call } = await connected(DOCUMENT, undefined, LISTING, { URL: `${url}/v1/bot42:sesame` });
  expect(await call("listInvoices")).toEqual({
    body: null,
    headers: { Link: '<https://a.example/v1/…/invoices?page=2>; rel="next"' },
  });
});

test.each([
  ["/billing/v1", "X-Next-Page-Token", "ab/billing/cd==", undefined],
  ["/billing/v1", "X-Next-Page-Token", "/billing/cd==", undefined],
  ["/billing", "X-Next-Page-Token", "ab/billing/cd==", undefined],
  ["/billing/v1", "Link", "</billing/v1/a?after=ab/billing/cd==>", "</…/v1/a?after=ab/billing/cd==>"],
  ["/v1/sesame", "Link", "<../sesame/a>; rel=next, </v2/sesame/a>", "<../…/a>; rel=next, </v2/…/a>"],
  ["/v1/sesame", "Location", "/v2/sesame/a?from=/v1/sesame/b", "/v2/…/a?from=/v1/…/b"],
  ["/v1/sesame", "X-Next", "https://a.example/v2/sesame/a", "https://a.example/v2/…/a"],
  ["/v1/a:b/", "Refresh", "0; url=/v1/a%3Ab/c", "0; url=/v1/…/c"],
])("with the base path %s, only an address is changed in %s: %s", async (base, name, value, shown) => {
  const { url } = await restServer(answer(200, { [name]: value }));
  const { call } = await connected(DOCUMENT, undefined, { reply_headers: [name] }, { URL: url + base });
  expect(await call("listInvoices")).toEqual({ body: null, headers: { [name]: shown ?? value } });
});

test.each([
  ...["Set-Cookie", "authorization", "X-Api-Key", "X-CSRF-Token", "X-Auth-Next-Token"].map((name) => [
    name,
    `${name} is named like a cookie or a credential, so no model may read it`,
  ]),
  ["a b", '"a b" cannot name an HTTP header'],
])("%s is refused, in a spec and in code", (name, problem) => {
  expect(built(DOCUMENT, { reply_headers: [name] }).problems).toEqual([`invalid-name: ${problem}`]);
  expect(() => apiToolset({ name: "a", baseUrl: "http://127.0.0.1", operations: {}, replyHeaders: [name] })).toThrow(
    problem,
  );
});

test("the stubs, the grants page and a workflow's paths know the result's shape", () => {
  const sandboxes = { python: { functions: ["api"] }, js: { engine: "quickjs", functions: ["api"] } };
  const agents = { main: { model: "openai/m", instruction: "Help.", tools: ["python", "js"] } };
  const { file } = built(DOCUMENT, LISTING, { sandboxes, agents });
  expect(file("pyi")).toMatch(/"X-Total-Count": NotRequired\[str\].*body: list\[int\]/s);
  expect(file("d.ts")).toMatch(/body: number\[\].*"X-Total-Count"\?: string/s);
  expect(file("grants.md")).toContain("the header `Link` of each reply");

  const mapping = (over: string) => ({
    main: { sequence: ["load", "each"] },
    load: { call: "listInvoices", save_as: "page" },
    each: { map: { over, as: "invoice", agent: "judge" } },
    judge: { model: "openai/m", instruction: "Judge {invoice}." },
  });
  expect(built(DOCUMENT, LISTING, { root: "main", agents: mapping("page.body") }).problems).toEqual([]);
  expect(built(DOCUMENT, LISTING, { root: "main", agents: mapping("page.headers.Link") }).problems).toEqual([
    expect.stringContaining("list"),
  ]);
});
