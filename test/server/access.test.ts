import { createHandler, listen } from "adk-gen/server";
import { describe, expect, test } from "vitest";
import { calls, scripted, tool } from "../support/agents.js";
import { answerTo, clientOf, OPERATOR, runOf, S, SESSIONS, served } from "../support/served.js";

const DONE = { text: "Done" };

describe("with no credential", () => {
  test.each([
    [200, { host: "localhost:8000" }],
    [200, { host: "[::1]:8000" }],
    [200, { host: "localhost:8000", origin: "http://localhost:8000" }],
    [403, { host: "other.example" }],
    [403, { host: "127.0.0.1.other.example" }],
    [403, { host: "other.example", origin: "http://other.example" }],
    [403, { host: "localhost:8000", origin: "http://localhost:3000" }],
    [403, { origin: "null" }],
  ])("answers %i to %j, on the API and the fallback alike", async (status, headers) => {
    const { get } = await served(scripted("a", []), { fallback: () => new Response("page") });
    expect([(await get("/list-apps", headers)).status, (await get("/page", headers)).status]).toEqual([status, status]);
  });

  test("serves no address or peer but loopback", async () => {
    const handler = createHandler({ runners: [] });
    await expect(listen(handler, { host: "0.0.0.0", port: 0 })).rejects.toThrow("needs a token");
    expect(() => createHandler({ runners: [], allowedHosts: ["api.example"] })).toThrow("needs a token");
    const incoming = { socket: { remoteAddress: "192.0.2.1" } };
    expect((await handler(new Request("http://localhost/list-apps"), { incoming })).status).toBe(403);
  });
});

test("an allowed origin may call and read, refusals included", async () => {
  const origin = "https://app.example";
  const { get, send } = await served(scripted("a", []), { allowedOrigins: [origin], token: "operator" });
  const answers = [
    await send("OPTIONS", "/run", undefined, { origin, "access-control-request-method": "POST" }),
    await get(S, { origin, ...OPERATOR }),
    await get(S, { origin }),
    await get(S, { origin: "https://other.example", ...OPERATOR }),
  ];
  expect(answers.map(({ status, headers }) => [status, headers["access-control-allow-origin"]])).toEqual([
    [204, origin],
    [200, origin],
    [401, origin],
    [403, undefined],
  ]);
  expect(() => createHandler({ runners: [], allowedOrigins: ["*"] })).toThrow("not an origin");
});

const ROUTES = [
  ["GET", SESSIONS],
  ["POST", SESSIONS],
  ...["GET", "POST", "PATCH", "DELETE"].map((method) => [method, S]),
  ["PATCH", "/apps/app/users/u/memory"],
  ["POST", `${S}/artifacts`],
  ["DELETE", `${S}/artifacts/a`],
  ...["", "/a", "/a/versions", "/a/versions/0", "/a/versions/metadata", "/a/versions/0/metadata"].map((rest) => [
    "GET",
    `${S}/artifacts${rest}`,
  ]),
  ["POST", "/run"],
  ["POST", "/run_sse"],
];

async function statusesOf({ send }, routes: string[][], headers: object) {
  const answers = routes.map(([method, path]) =>
    send(method, path, method[0] === "P" ? runOf("Hi") : undefined, headers),
  );
  return new Set((await Promise.all(answers)).map(({ status }) => status));
}

test("a token guards every route but /health, under any host name that is allowed", async () => {
  const server = await served(scripted("a", []), { token: "operator", allowedHosts: ["127.0.0.1", "api.example"] });
  const routes = [...ROUTES, ["GET", "/list-apps"], ["GET", "/version"], ["GET", "/apps/app/app-info"]];
  for (const authorization of ["", "Bearer operato", "Bearer operator2", "operator"]) {
    expect(await statusesOf(server, routes, { authorization })).toEqual(new Set([401]));
  }
  expect((await server.get("/health")).status).toBe(200);
  expect((await server.get(S, { ...OPERATOR, host: "api.example" })).status).toBe(200);
  expect((await server.get(S, { ...OPERATOR, host: "other.example" })).status).toBe(403);
  expect(() => createHandler({ runners: [], token: "" })).toThrow("not empty");
});

describe("under authenticate", () => {
  async function withUsers(agent) {
    const server = await served(agent, {
      token: "operator",
      authenticate: ({ headers }) =>
        headers.has("x-user") ? { userId: headers.get("x-user"), scopes: headers.get("x-scopes").split(",") } : null,
    });
    return { ...server, as: (user, scopes = "") => clientOf(server.url, { "x-user": user, "x-scopes": scopes }) };
  }

  test("a caller reaches only their own sessions", async () => {
    const server = await withUsers(scripted("a", []));
    expect(await statusesOf(server.as("v"), ROUTES, {})).toEqual(new Set([403]));
    expect(await statusesOf(server, ROUTES, {})).toEqual(new Set([401]));
    expect((await server.as("u").get(S)).status).toBe(200);
  });

  test("a caller writes only client keys, and supplies no events", async () => {
    const stateSchema = { theme: { schema: {}, client: true }, plan: { schema: {} } };
    const server = await withUsers(scripted("a", [DONE], { stateSchema }));
    const { post, send } = server.as("u");
    const write = async (state) => [
      (await post(SESSIONS, { state })).status,
      (await post(`${SESSIONS}/t`, state)).status,
      (await send("PATCH", S, { stateDelta: state })).status,
      (await post("/run", runOf("Hi", { stateDelta: state }))).status,
    ];
    expect(await write({ theme: "dark", plan: "gold" })).toEqual([403, 403, 403, 403]);
    expect(await write({ theme: "dark" })).toEqual([200, 200, 200, 200]);
    expect(await server.runner.state()).toEqual({ theme: "dark" });
    expect((await post(SESSIONS, { events: [{ author: "a" }] })).status).toBe(403);
    expect((await server.send("PATCH", S, { stateDelta: { plan: "gold" } }, OPERATOR)).status).toBe(200);
  });

  test("approving needs the scope approve, and denying does not", async () => {
    let paid = 0;
    const tools = [tool("pay", () => ++paid, { approval: "always" })];
    const { as } = await withUsers(scripted("a", [calls("pay"), calls("pay"), DONE], { tools }));
    const first = (await as("u").post("/run", runOf("Pay"))).body;
    expect((await as("u").post("/run", answerTo(first, { confirmed: true }))).status).toBe(403);
    const second = (await as("u").post("/run", answerTo(first, { confirmed: false }))).body;
    expect(paid).toBe(0);
    await as("u", "approve").post("/run", answerTo(second, { confirmed: true }));
    expect(paid).toBe(1);
  });

  test.each([
    ["money", 1],
    ["other", 0],
  ])("a run holds its caller's scope %s", async (scope, expected) => {
    let paid = 0;
    const tools = [tool("pay", () => ++paid, { scopes: ["money"] })];
    const { as } = await withUsers(scripted("a", [calls("pay"), DONE], { tools }));
    expect((await as("u", scope).post("/run", runOf("Pay"))).status).toBe(200);
    expect(paid).toBe(expected);
  });

  test.each([
    ["gives no scopes", () => ({ userId: "u" })],
    ["throws an error", () => Promise.reject(new Error("/srv/keys"))],
    ["throws a string", () => Promise.reject("/srv/keys")],
  ])("a handler that %s lets nobody in", async (_, authenticate) => {
    const { get, errors } = await served(scripted("a", []), { authenticate });
    const { status, body } = await get(S);
    expect([status, errors.length]).toEqual([500, 1]);
    expect(body.error).not.toContain("/srv");
  });
});
