import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { declaredApi } from "../../runtime/app/declared-api.js";
import { built, connected, openApi, ref, restServer } from "./harness.js";

const get = (path: string, ...parameters: object[]) => ({ [path]: { get: { operationId: "op", parameters } } });
const post = (content: object) => openApi({ "/": { post: { operationId: "op", requestBody: { content } } } });
const swagger = (operation: object) => ({
  swagger: "2.0",
  paths: { "/": { post: { operationId: "op", ...operation } } },
});
const text = { type: "string" };
const file = { type: "string", format: "binary" };
const formOf = ({ body, headers }) => new Response(body, { headers }).formData();

describe("styles", () => {
  const VALUES = ["a b", ["x", "y,z"], { R: 1, G: 2 }];

  test.each([
    ["path", "simple", false, "/a%20b", "/x,y%2Cz", "/R,1,G,2"],
    ["path", "simple", true, "/a%20b", "/x,y%2Cz", "/R=1,G=2"],
    ["path", "label", false, "/.a%20b", "/.x,y%2Cz", "/.R,1,G,2"],
    ["path", "label", true, "/.a%20b", "/.x.y%2Cz", "/.R=1.G=2"],
    ["path", "matrix", false, "/;v=a%20b", "/;v=x,y%2Cz", "/;v=R,1,G,2"],
    ["path", "matrix", true, "/;v=a%20b", "/;v=x;v=y%2Cz", "/;R=1;G=2"],
    ["query", "form", false, "/?v=a%20b", "/?v=x,y%2Cz", "/?v=R,1,G,2"],
    ["query", undefined, undefined, "/?v=a%20b", "/?v=x&v=y%2Cz", "/?R=1&G=2"],
    ["query", "spaceDelimited", undefined, "/?v=a%20b", "/?v=x%20y%2Cz", "/?v=R%201%20G%202"],
    ["query", "pipeDelimited", false, "/?v=a%20b", "/?v=x%7Cy%2Cz", "/?v=R%7C1%7CG%7C2"],
    ["query", "pipeDelimited", true, "/?v=a%20b", "/?v=x&v=y%2Cz", "/?R=1&G=2"],
    ["query", "deepObject", true, "/?v=a%20b", "/?v%5B0%5D=x&v%5B1%5D=y%2Cz", "/?v%5BR%5D=1&v%5BG%5D=2"],
    ["header", "simple", false, "a b", "x,y,z", "R,1,G,2"],
    ["header", "simple", true, "a b", "x,y,z", "R=1,G=2"],
  ])("in the %s, %s with explode %s", async (place, style, explode, ...expected) => {
    const api = await connected(
      openApi(get(place === "path" ? "/{v}" : "/", { name: "v", in: place, style, explode })),
    );
    for (const v of VALUES) await api.call("op", { v });
    expect(api.seen.map(({ url, headers }) => (place === "header" ? headers.v : url))).toEqual(expected);
  });

  test.each([
    [undefined, "v=a,b"],
    ["ssv", "v=a%20b"],
    ["tsv", "v=a%09b"],
    ["pipes", "v=a%7Cb"],
    ["multi", "v=a&v=b"],
  ])("the collection format %s, in a query and in a form", async (collectionFormat, expected) => {
    const list = { name: "v", type: "array", items: text, collectionFormat };
    const api = await connected(
      swagger({ parameters: ["query", "formData"].map((place) => ({ ...list, in: place })) }),
    );
    const { url, body } = await api.sent("op", { v: ["a", "b"], body: { v: ["a", "b"] } });
    expect([url, String(body)]).toEqual([`/?${expected}`, expected]);
  });

  test("a parameter with content is written in that type", async () => {
    const api = await connected(openApi(get("/", { name: "v", in: "query", content: { "application/json": {} } })));
    expect((await api.sent("op", { v: { a: [1] } })).url).toBe(`/?v=${encodeURIComponent('{"a":[1]}')}`);
  });
});

describe("parameters", () => {
  test("that share a name are each sent to their own place", async () => {
    const parameters = [
      ...["header", "query", "path"].map((place) => ({ name: "id", in: place })),
      { name: "body", in: "query" },
    ];
    const api = await connected(openApi(get("/{id}", ...parameters)));
    const { url, headers } = await api.sent("op", { id: "p", id_query: "q", id_header: "h", body_query: "b" });
    expect([url, headers.id]).toEqual(["/p?id=q&body=b", "h"]);
  });

  test("get no default that was not asked for", async () => {
    const api = await connected(
      openApi(get("/", { name: "n", in: "query", description: "Size", schema: { default: 5 } })),
    );
    expect(api.tool("op").parameters.properties.n).toEqual({ description: "Size. Default: 5." });
  });

  test("take back the digits that a reply gave for a long integer, as does a body", async () => {
    const id = { type: "integer", minimum: 1 };
    const properties = { id, name: text, small: { ...id, maximum: 9 }, ids: { items: ref("Id"), uniqueItems: true } };
    const requestBody = { content: { "application/json": { schema: { properties } } } };
    const post = { operationId: "op", parameters: [{ name: "id", in: "path", schema: id }], requestBody };
    const Id = { anyOf: [{ type: "integer", format: "int64" }, { type: "null" }] };
    const api = await connected(openApi({ "/{id}": { post } }, { components: { schemas: { Id } } }));
    const long = "9007199254740993";
    const args = { id: long, body: { id: long, name: long, ids: [long, `-${long}1`, Number.MAX_SAFE_INTEGER] } };
    const { url, body } = await api.sent("op", args);
    expect(`${url} ${body}`).toBe(
      `/${long} {"id":${long},"name":"${long}","ids":[${long},-${long}1,9007199254740991]}`,
    );
    expect(await api.tool("op").needsApproval(args, undefined)).toBe(true);
    expect([args, { id: "x" }].map((given) => api.tool("op").validateArguments(given).ok)).toEqual([true, false]);
    await expect(api.call("op", { id: "x" })).rejects.toThrow("expected integer");
    await expect(api.call("op", { id: 1, body: { small: long } })).rejects.toThrow(`at most 9, got ${long}`);
    await expect(api.call("op", { id: 1, body: { ids: [long, long] } })).rejects.toThrow("repeats item 0");
  });

  test("are added to the base URL's path and query, and cannot replace that query", async () => {
    const { url, seen } = await restServer();
    const api = await connected(
      openApi(get("/a?beta=1", { name: "v", in: "query" })),
      undefined,
      {},
      { URL: `${url}/v2/?key=k` },
    );
    await api.call("op", { v: 1 });
    await expect(api.call("op", { v: { key: "mine" } })).rejects.toThrow("v: key is set already");
    expect(seen.map((one) => one.url)).toEqual(["/v2/a?key=k&beta=1&v=1"]);
  });
});

describe("a model's text", () => {
  test("stays text in a path and a query", async () => {
    const api = await connected(openApi(get("/a/{p}/z", { name: "q", in: "query" })));
    const pieces = fc.constantFrom(
      "..",
      ".",
      "/",
      "\\",
      "?",
      "#",
      "&",
      "=",
      "%2e",
      "%",
      "@",
      ";",
      " ",
      "\n",
      "é",
      "{q}",
      "$&",
    );
    const texts = fc.array(pieces, { minLength: 1, maxLength: 5 }).map((chosen) => chosen.join(""));
    const property = fc.asyncProperty(texts, async (value) => {
      const steps = value
        .replaceAll("%2e", ".")
        .split(/[/\\]/)
        .map((step) => step.trim());
      if (steps.every((step) => step === "" || step === ".") || steps.some((step) => /^\.\.\s*(;|$)/.test(step)))
        return void (await expect(api.call("op", { p: value })).rejects.toThrow("p: a part of the path cannot be"));
      const url = new URL((await api.sent("op", { p: value, q: value })).url, api.url);
      expect(url.pathname.split("/").map(decodeURIComponent)).toEqual(["", "a", value, "z"]);
      expect([...url.searchParams]).toEqual([["q", value]]);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  test("cannot spell the path of another operation", async () => {
    const others = { "/bills/export": { get: {} }, "/bills/{n}/lines": { get: {} }, "/bills/{n}.pdf": { get: {} } };
    const api = await connected(openApi({ ...get("/bills/{id}"), ...others }), undefined, { operations: ["op"] });
    for (const id of ["", ".", "..", "export", "EXPORT", "7.pdf", "7/lines"])
      await expect(api.call("op", { id }), id).rejects.toMatchObject({ code: "invalid_arguments" });
    for (const id of ["exports", "lines", "2024/7"]) await api.call("op", { id });
    expect(api.seen.map(({ url }) => url)).toEqual(["/bills/exports", "/bills/lines", "/bills/2024%2F7"]);
  });

  test("cannot spell another operation in a form that a server tidies", async () => {
    const others = { "/bills/all": { get: {} }, "/bills/{n}/lines": { get: {} } };
    const formatted = { "/bills/{id}.json": { get: { operationId: "json" } } };
    const api = await connected(openApi({ ...get("/bills/{id}"), ...others, ...formatted }));
    const slashed = ["all/", "/all", "//all//", "all\\", "./all", "all/.", "x/../all", "../admin", "..;/admin", "/"];
    const dressed = ["All;v=1", "all.xml", "all.tar.gz", "all.", " all ", "all?x", "all\0", "ａｌｌ", "all.xml/;v"];
    const encoded = ["%61ll", "all%2F", "all%252f", "%2e%2e%2fadmin", "7%2Flines", "7\\Lines.csv", "7//lines;v"];
    for (const id of [...slashed, ...dressed, ...encoded])
      await expect(api.call("op", { id }), id).rejects.toMatchObject({ code: "invalid_arguments" });
    await expect(api.call("json", { id: "all" })).rejects.toThrow("they spell /bills/all");
    expect(api.seen).toEqual([]);
    for (const id of ["all.day@example.com", "#all", "a..b", "ball/", "100%"]) await api.call("op", { id });
    await api.call("json", { id: "7" });
  });

  test("cannot break out of a header", async () => {
    const api = await connected(openApi(get("/", { name: "X-Note", in: "header" })));
    await expect(api.call("op", { "X-Note": "a\r\nX-Admin: 1" })).rejects.toThrow("X-Note: a header holds one line");
    expect(api.seen).toEqual([]);
  });

  test("cannot set a configured header, or one that routes the request", async () => {
    const names = ["x-tenant", "Authorization", "Host", "X-HTTP-Method-Override", "X-Note"];
    const document = openApi(get("/", ...names.map((name) => ({ name, in: "header", required: true }))));
    const api = await connected(document, undefined, { headers: { "X-Tenant": "ours" } });
    expect(api.tool("op").parameters.required).toEqual(["X-Note"]);

    const declared = { ...built(document).api, baseUrl: api.url, headers: { "X-TENANT": "ours" } };
    await declaredApi("api", declared, {}, undefined).members[0].execute(
      { "x-tenant": "theirs", "X-Note": "" },
      api.ctx,
    );
    expect(api.seen[0].headers["x-tenant"]).toBe("ours");
  });
});

describe("a body", () => {
  test("is JSON where the operation takes that among others, and is not sent unless given", async () => {
    const api = await connected(post({ "application/xml": {}, "application/merge-patch+json": {} }));
    const { headers, body } = await api.sent("op", { body: { a: null } });
    expect([headers["content-type"], String(body)]).toEqual(["application/merge-patch+json", '{"a":null}']);
    expect((await api.sent("op")).headers).not.toHaveProperty("content-type");
  });

  test("is a form, with each field in its own encoding", async () => {
    const schema = { properties: { deep: {}, plain: {}, list: {}, note: text } };
    const api = await connected(
      post({ "application/x-www-form-urlencoded": { schema, encoding: { deep: { style: "deepObject" } } } }),
    );
    const { body } = await api.sent("op", {
      body: { deep: { a: [{ b: 1 }] }, plain: { a: 1 }, list: [1, 2], note: "a&b=c" },
    });
    expect([...new URLSearchParams(String(body))]).toEqual([
      ["deep[a][0][b]", "1"],
      ["plain", '{"a":1}'],
      ["list", "1"],
      ["list", "2"],
      ["note", "a&b=c"],
    ]);
  });

  test("is multipart, with artifacts and texts as its files", async () => {
    const schema = { properties: { scan: file, more: { type: "array", items: file }, meta: { type: "object" } } };
    const api = await connected(post({ "multipart/form-data": { schema } }), undefined, {
      headers: { "Content-Type": "application/json" },
    });
    await api.ctx.artifacts.save("scan.png", { inlineData: { mimeType: "image/png", data: "AP8=" } });
    const body = { scan: "scan.png", more: [{ text: "a,b", filename: "t.csv" }], meta: { a: 1 } };
    const form = await formOf(await api.sent("op", { body }));
    const [scan, more] = [form.get("scan"), form.get("more")] as File[];
    expect([scan.name, scan.type, ...new Uint8Array(await scan.arrayBuffer())]).toEqual([
      "scan.png",
      "image/png",
      0,
      255,
    ]);
    expect([more.name, more.type, await more.text(), form.get("meta")]).toEqual([
      "t.csv",
      "text/csv",
      "a,b",
      '{"a":1}',
    ]);
    await expect(api.call("op", { body: { scan: "lost.png" } })).rejects.toThrow('no artifact "lost.png"');
  });

  test("leaves out a file that may be null, and is", async () => {
    const properties = { a: { anyOf: [file, { type: "null" }] }, b: { ...file, nullable: true }, c: file };
    const api = await connected(post({ "multipart/form-data": { schema: { properties } } }));
    const form = await formOf(await api.sent("op", { body: { a: null, b: null, c: { text: "" } } }));
    expect([...form.keys()]).toEqual(["c"]);
    await expect(api.call("op", { body: { c: null } })).rejects.toMatchObject({ code: "invalid_arguments" });
  });

  test("is an artifact's bytes, or plain text", async () => {
    const binary = await connected(post({ "application/octet-stream": {} }));
    await binary.ctx.artifacts.save("a.bin", { inlineData: { mimeType: "image/png", data: "AP8=" } });
    const { headers, body } = await binary.sent("op", { body: "a.bin" });
    expect([headers["content-type"], ...body]).toEqual(["application/octet-stream", 0, 255]);
    const xml = await connected(post({ "application/xml": { schema: { type: "object" } } }));
    expect(String((await xml.sent("op", { body: "<a/>" })).body)).toBe("<a/>");
  });

  test("comes from the parameters of version 2.0", async () => {
    const json = await connected(swagger({ parameters: [{ name: "pet", in: "body", schema: { type: "object" } }] }));
    expect(String((await json.sent("op", { body: { a: 1 } })).body)).toBe('{"a":1}');
    const upload = await connected(
      swagger({ parameters: [{ name: "f", in: "formData", type: "file", required: true }] }),
    );
    const form = await formOf(await upload.sent("op", { body: { f: { text: "hi" } } }));
    expect(await (form.get("f") as File).text()).toBe("hi");
    await expect(upload.call("op", { body: {} })).rejects.toThrow('missing "f"');
  });
});
