import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { type Answer, connected, openApi, restServer } from "./harness.js";

const responses = { 200: { content: { "application/json": { schema: { type: "object", required: ["id"] } } } } };
const DOCUMENT = openApi({
  "/a": {
    get: { operationId: "read", responses },
    post: { operationId: "write", requestBody: { content: { "application/json": {} } } },
  },
});
const TOKEN = "s3cret/t0ken+value";
const KEYED = {
  headers: { Authorization: { from_env: "AUTH" }, "X-Org-Id": { from_env: "ORG" }, "X-Pass": { from_env: "PASS" } },
};
const ENV = { AUTH: `Bearer ${TOKEN}\n`, ORG: "org-12345678", PASS: "open-sesame" };

function answer(status: number, body: string | Buffer = "", headers = {}): Answer {
  return (response) => response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
}

function inTurn(...answers: Answer[]): Answer {
  return (response, request) => answers.shift()(response, request);
}

const typed = (type: string, body: string | Buffer, more = {}) => answer(200, body, { "content-type": type, ...more });
const hangUp: Answer = (response) => response.destroy();

describe("a 2xx reply", () => {
  test.each([
    ["that departs from its document", answer(200, "[1]"), [1]],
    ["that is not the JSON it claims", answer(200, "{oops"), "{oops"],
    ["with no body", answer(204), null],
    ["with an integer that a number cannot hold", answer(200, '{"id":9007199254740993}'), { id: "9007199254740993" }],
    ["of JSON under another type", typed("text/plain", '{"a":1}'), { a: 1 }],
    ["in another character set", typed("text/csv; charset=iso-8859-1", Buffer.from([0xe9])), "é"],
    ["of a vendor's text", typed("application/vnd.x.diff; charset=utf-8", "+a"), "+a"],
    ["with no type", ((response) => response.end("7 up")) as Answer, "7 up"],
  ])("%s is given", async (_, reply, expected) => {
    expect(await (await connected(DOCUMENT, reply)).call("read")).toEqual(expected);
  });

  test("that is binary becomes an artifact of the session", async () => {
    const sheet = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
    const named = typed(sheet, "PK", { "content-disposition": 'attachment; filename="../user:q.xlsx"' });
    const api = await connected(DOCUMENT, inTurn(typed("image/png", Buffer.from([0, 255])), named));
    const saved = (await api.call("read")) as { artifact: string };
    expect(saved).toEqual({
      artifact: expect.stringMatching(/^read-\w{8}\.png$/),
      version: 0,
      mimeType: "image/png",
      bytes: 2,
    });
    expect(await api.ctx.artifacts.load(saved.artifact)).toEqual({
      inlineData: { mimeType: "image/png", data: "AP8=" },
    });
    expect(await api.call("read")).toMatchObject({ artifact: "user%3Aq.xlsx", mimeType: sheet });
  });

  test("is bounded as it is after decompression, and even if it never ends", async () => {
    const endless: Answer = (response) => response.write("x".repeat(2048));
    const packed = answer(200, gzipSync("x".repeat(1025)), { "content-encoding": "gzip" });
    const api = await connected(DOCUMENT, inTurn(endless, packed, answer(200, "x".repeat(1024))), {
      max_reply: "1KiB",
    });
    await expect(api.call("read")).rejects.toThrow("read succeeded, but its reply is larger than the limit of 1 KiB");
    await expect(api.call("read")).rejects.toThrow("larger than the limit");
    expect(await api.call("read")).toHaveLength(1024);
  });
});

describe("a failure", () => {
  test("gives the status and the start of the body", async () => {
    const api = await connected(
      DOCUMENT,
      inTurn(answer(404, '{"why":"no /usr/lib/a"}'), answer(400, "x".repeat(9000))),
    );
    await expect(api.call("read")).rejects.toThrow(
      'the API "api" answered read (GET /a) with 404 Not Found: {"why":"no /usr/lib/a"}',
    );
    await expect(api.call("read")).rejects.toThrow(/: x{4000}…$/);
  });

  test.each([
    ["", "/users/a%20b"],
    ["/api/v3?key=sesame-123", "/api/v3/users/a%20b"],
    ["/v1/bot42:sesame", "/v1/…/users/a%20b"],
  ])("names the method and the path, with no secret of the base URL %j", async (base, shown) => {
    const { url } = await restServer(answer(404));
    const document = openApi({ "/users/{id}": { delete: { operationId: "drop" } } });
    const api = await connected(document, undefined, {}, { URL: url + base });
    await expect(api.call("drop", { id: "a b" })).rejects.toMatchObject({
      message: `the API "api" answered drop (DELETE ${shown}) with 404 Not Found`,
    });
  });

  test("after a redirect names the path that failed, with no credential", async () => {
    const moved = answer(302, "", { location: "/b/open-sesame?page=2" });
    const api = await connected(DOCUMENT, inTurn(moved, answer(404)), KEYED, ENV);
    await expect(api.call("read")).rejects.toThrow("answered read (GET /b/[secret]) with 404");
  });

  test("is retried for a safe method, three attempts in all", async () => {
    const busy = answer(503, "", { "retry-after": "0" });
    const api = await connected(DOCUMENT, inTurn(hangUp, busy, answer(200, "1"), busy, busy, busy));
    expect(await api.call("read")).toBe(1);
    await expect(api.call("read")).rejects.toThrow("503");
    expect(api.seen).toHaveLength(6);
  });

  test("is not retried for any other method, or when the wait would pass the timeout", async () => {
    const api = await connected(DOCUMENT, inTurn(answer(503), hangUp, answer(429, "", { "retry-after": "60" })));
    await expect(api.call("write")).rejects.toThrow("503");
    await expect(api.call("write")).rejects.toThrow("the call may have taken effect");
    await expect(api.call("read")).rejects.toThrow("429 Too Many Requests (it asks for a wait of 60 s)");
    expect(api.seen).toHaveLength(3);
  });

  test("to connect says that the call did not run", async () => {
    const api = await connected(DOCUMENT);
    await api.close();
    await expect(api.call("write")).rejects.toThrow("could not be reached, so write did not run");
  });

  test("to finish in time ends the request", async () => {
    let stall: Answer;
    const closed = new Promise((resolve) => {
      stall = (response) => response.on("close", resolve).write("[");
    });
    const api = await connected(DOCUMENT, stall, { timeout: "500ms" });
    await expect(api.call("write")).rejects.toThrow("write timed out after 500 ms");
    await closed;
  });
});

describe("a redirect", () => {
  const to = (status: number, location: string) => answer(status, "", { location });

  test("within the origin is followed, with the method that its status asks for", async () => {
    const api = await connected(
      DOCUMENT,
      inTurn(to(307, "/a/"), to(303, "/c"), to(302, "/d"), answer(200, "1")),
      KEYED,
      ENV,
    );
    expect(await api.call("write", { body: 5 })).toBe(1);
    expect(api.seen.map(({ method, url, body }) => `${method} ${url} ${body}`)).toEqual([
      "POST /a 5",
      "POST /a/ 5",
      "GET /c ",
      "GET /d ",
    ]);
    expect(api.seen[3].headers.authorization).toBe(`Bearer ${TOKEN}`);
  });

  const BILLS = openApi({
    "/bills": { post: { operationId: "add" } },
    "/bills/{id}": { get: { operationId: "read" }, delete: { operationId: "remove" } },
    "/bills/all": { get: {}, delete: { operationId: "purge" } },
    "/notes": { get: { operationId: "notes" } },
    "/admin": { get: {}, head: { operationId: "peek" } },
  });
  const GRANTED = { operations: ["add", "read", "remove", "purge", "notes", "peek"] };
  const movedOnce = async (status: number, location: string, more = {}) => {
    const { url, seen } = await restServer(inTurn(to(status, location), answer(200, "1")));
    return { ...(await connected(BILLS, undefined, { ...GRANTED, ...more }, { URL: `${url}/v1?key=k%2B1` })), seen };
  };

  test.each([
    ["remove", "/v1/bills/all"],
    ["remove", "/v1/bills/ALL%2F"],
    ["remove", "/v1/unknown"],
    ["remove", "/v2/bills/7"],
    ["read", "/v1/bills/all"],
    ["read", "/v1//Admin.json"],
    ["read", "/v1/admin"],
    ["read", "/v2/admin"],
  ])("of %s to %s is not followed", async (name, location) => {
    const api = await movedOnce(307, location);
    await expect(api.call(name, { id: "7" })).rejects.toThrow(`${location} was not followed`);
    expect(api.seen).toHaveLength(1);
  });

  test.each([
    ["remove", "/v1/bills/7/", "/v1/bills/7/?key=k%2B1"],
    ["read", "/v1/notes?a=1", "/v1/notes?a=1&key=k%2B1"],
    ["read", "/files/7?key=own", "/files/7?key=own"],
  ])("of %s to %s is followed, with the base URL's query", async (name, location, sent) => {
    const api = await movedOnce(307, location);
    expect([await api.call(name, { id: "7" }), api.seen[1].url]).toEqual([1, sent]);
  });

  test("does not lead around an approval", async () => {
    const api = await movedOnce(302, "/v1/notes", { approval: "always" });
    await expect(api.call("read", { id: "7" })).rejects.toThrow("was not followed");
  });

  test("by 303 says that the request was accepted, when its result cannot be read", async () => {
    const busy = answer(503, "", { "retry-after": "0" });
    const api = await connected(DOCUMENT, inTurn(to(303, "/c"), busy, busy, busy, to(303, "/c"), busy, busy, hangUp));
    const accepted = "accepted write, so do not repeat it; its result could not be read";
    await expect(api.call("write")).rejects.toThrow(`${accepted}: 503`);
    await expect(api.call("write")).rejects.toThrow(accepted);
    const withheld = await movedOnce(303, "/v1/admin");
    expect(await withheld.call("add")).toEqual({ accepted: true, location: "/v1/admin" });
    expect(withheld.seen).toHaveLength(1);
  });

  test("to another origin is not followed", async () => {
    const other = await restServer();
    const api = await connected(DOCUMENT, to(302, `${other.url}/b?sig=1`), KEYED, ENV);
    await expect(api.call("read")).rejects.toThrow(`302 Found: the redirect to ${other.url}/b was not followed`);
    expect(other.seen).toEqual([]);
  });

  test("does not turn a POST into a GET that seems to succeed, or go on for ever", async () => {
    const api = await connected(DOCUMENT, to(301, "/a"));
    await expect(api.call("write")).rejects.toThrow("301");
    await expect(api.call("read")).rejects.toThrow("301");
    expect(api.seen).toHaveLength(1 + 6);
  });
});

describe("credentials", () => {
  const echo =
    (status: number): Answer =>
    (response, request) => {
      const { authorization, "x-org-id": org, "x-pass": pass } = request.headers;
      const body = JSON.stringify({ token: authorization.slice(7), org, pass, next: "/a?page_token=abc" });
      answer(status, body.replaceAll("/", "\\/"))(response, request);
    };

  test("that a reply quotes are hidden, and its other data is kept", async () => {
    const api = await connected(DOCUMENT, echo(200), KEYED, ENV);
    expect(await api.call("read")).toEqual({
      token: "[secret]",
      org: ENV.ORG,
      pass: "[secret]",
      next: "/a?page_token=abc",
    });
  });

  test.each([
    "s3cret&#x2F;t0ken&#43;value",
    "s3cret&sol;t0ken+value",
    "s3cret%2ft0ken%2Bvalue",
    "s3cret\\/t0ken\\u002Bvalue",
  ])("are hidden when written as %s", async (written) => {
    const page = (status: number) => answer(status, `<p>${written}</p>`, { "content-type": "text/html" });
    const api = await connected(DOCUMENT, inTurn(page(200), page(401)), KEYED, ENV);
    expect(await api.call("read")).toBe("<p>[secret]</p>");
    await expect(api.call("read")).rejects.toThrow(/: <p>\[secret\]<\/p>$/);
  });

  test("are overwritten in an artifact, whose other bytes stay in place", async () => {
    const bytes = (middle: string) => Buffer.from(`\0\xff${middle}\x80`, "latin1");
    const api = await connected(DOCUMENT, typed("application/octet-stream", bytes(TOKEN)), KEYED, ENV);
    const { artifact } = (await api.call("read")) as { artifact: string };
    expect((await api.ctx.artifacts.load(artifact)).inlineData.data).toBe(
      bytes("[secret]**********").toString("base64"),
    );
  });

  test("are in no part of an error", async () => {
    const api = await connected(DOCUMENT, echo(401), KEYED, ENV);
    const error = inspect(await api.call("read").catch((thrown) => thrown), { depth: 9 });
    expect(error).toContain("401");
    expect(error).not.toMatch(/s3cret|sesame/);
    await expect(connected(DOCUMENT, undefined, KEYED, { ...ENV, AUTH: "a\nsesame" })).rejects.toThrow(
      /^the API "api" cannot send the header "Authorization" as it is given$/,
    );
    await expect(connected(DOCUMENT, undefined, {}, { URL: "http://me:sesame@127.0.0.1" })).rejects.toThrow(
      /^the API "api" needs an http or https URL without a user name or password$/,
    );
  });
});
