import { readdirSync, readFileSync } from "node:fs";
import { pythonTool } from "adk-gen";
import { describe, expect, test } from "vitest";
import { declaredApi } from "../../runtime/app/declared-api.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { runnerOf, scripted } from "../support/agents.js";
import { built, openApi, ref, taking } from "./harness.js";

const EXAMPLES = packageFile("node_modules/@readme/oas-examples");
const LOCAL = { base_url: "http://127.0.0.1" };
const BILLING = openApi(
  {
    "/invoices": {
      get: {
        operationId: "listInvoices",
        responses: { 200: { content: { "application/json": { schema: ref("Invoice") } } } },
      },
    },
    "/refunds": { post: { operationId: "refundInvoice" }, delete: { operationId: "dropRefunds" } },
  },
  { components: { schemas: { Invoice: { properties: { total: { type: "number" } }, required: ["total"] } } } },
);
const agent = (tools: string[]) => ({ main: { model: "openai/m", instruction: "Help.", tools } });

describe("a document", () => {
  test("gives each operation a name that providers take, and an id that is one already stays", () => {
    const ids = ["a/b", "a_b", "2fa", "créer tâche", "読む", undefined, "a_b", "x".repeat(70), "x".repeat(71)];
    const paths = Object.fromEntries(ids.map((operationId, n) => [`/p${n}/{id}`, { get: { operationId } }]));
    expect(Object.keys(built(openApi(paths)).api.operations)).toEqual([
      ...["a_b_3", "a_b", "_2fa", "creer_tache", "get_p4_id", "get_p5_id", "a_b_2"],
      ...["x".repeat(64), `${"x".repeat(62)}_2`],
    ]);
    expect(built(openApi(paths), { operations: ["a/*", "get_p5_id"] }).api.operations).toMatchObject({
      a_b_3: { id: "a/b" },
      get_p5_id: { path: "/p5/{id}" },
    });
  });

  test("may be spread over files that refer to each other", () => {
    const files = {
      "paths/a b.yaml": "get: { $ref: op.yaml }",
      "paths/op.yaml": "operationId: op\nparameters: [$ref: '../shared.json#/a~1b']",
      "shared.json": { "a/b": { name: "q", in: "query", schema: { $ref: "types/Node.yaml" } } },
      "types/Node.yaml": "properties: { next: { $ref: '#' }, top: { $ref: '../api.yaml#/x-top' } }",
    };
    const { api } = built(
      openApi({ "/a": { $ref: "paths/a%20b.yaml" } }, { "x-top": { type: "string" } }),
      {},
      { files },
    );
    expect(api.schemas).toEqual({
      Node: { type: "object", properties: { next: { $ref: "#/$defs/Node" }, top: { $ref: "#/$defs/x-top" } } },
      "x-top": { type: "string" },
    });
  });

  test("loses only the operations that reach a broken reference", () => {
    const document = taking(ref("A"), { A: { items: ref("B") }, B: { items: { $ref: "lost.yaml" } } });
    const again = { post: { ...document.paths["/"].post, operationId: "again" } };
    const { api, problems } = built({
      ...document,
      paths: { ...document.paths, "/b": again, "/c": { get: {} }, "/d": ref("No") },
    });
    expect([Object.keys(api.operations), api.schemas]).toEqual([["get_c"], undefined]);
    expect(problems).toEqual([
      expect.stringContaining("the operations of /d cannot be read"),
      expect.stringContaining("op (POST /) is left out: cannot read lost.yaml: there is no such file"),
      expect.stringContaining("again (POST /b) is left out: cannot read lost.yaml"),
    ]);
  });

  test("that is not YAML is reported at its own line, and one at a URL is not fetched", () => {
    expect(built("openapi: 3.0.0\npaths:\n  a: b: c\n").diagnostics).toMatchObject([
      { code: "yaml-syntax", file: "api.yaml", line: 3 },
    ]);
    expect(built(BILLING, { openapi: "https://example.com/a.json" }).problems).toEqual([
      expect.stringContaining("a build fetches nothing"),
    ]);
  });

  test("gives the base URL, which the spec must give where it cannot", () => {
    const { paths } = BILLING;
    const servers = [{ url: "https://{region}.example.com", variables: { region: { default: "eu" } } }];
    expect(built({ ...BILLING, servers }).api.baseUrl).toBe("https://eu.example.com");
    const swagger = {
      swagger: 2,
      host: "a.test",
      basePath: "/v2",
      schemes: ["http", "https"],
      paths: { "/": paths["/refunds"] },
    };
    expect(built(swagger).api.baseUrl).toBe("https://a.test/v2");
    expect(built({ ...BILLING, servers: [{ url: "/v1" }] }).problems).toEqual([
      'missing-key: this API needs base_url, since the document\'s server, "/v1", is not a whole address',
    ]);
  });

  test("may give an operation a server of its own, which base_url replaces too", () => {
    const document = openApi({ "/": { put: { operationId: "op", servers: [{ url: "https://up.example.com" }] } } });
    expect(built(document).file("grants.md")).toContain("`PUT /` at `https://up.example.com`");
    expect(built(document, LOCAL).api.operations.op).not.toHaveProperty("baseUrl");
  });

  test("among ReadMe's examples has all of its operations served", () => {
    const paths = readdirSync(EXAMPLES, { recursive: true, encoding: "utf8" }).filter(
      (path) => /^\d.*\.(json|yaml)$/.test(path) && !/webhooks|title/.test(path),
    );
    expect(paths.length).toBeGreaterThan(100);
    for (const path of paths) {
      const { api, problems } = built(readFileSync(`${EXAMPLES}/${path}`, "utf8"), LOCAL);
      expect(problems, path).toEqual([]);
      expect(declaredApi("api", api, {}, undefined).members).not.toEqual([]);
    }
  });
});

describe("a spec with an API", () => {
  test("holds only the chosen operations, and lists them on the grants page", () => {
    const headers = { Authorization: { from_env: "AUTH" } };
    const { file } = built(BILLING, {
      operations: ["listInvoices", "refund*"],
      headers,
      base_url: { from_env: "URL" },
    });
    expect(file("ts")).not.toContain("dropRefunds");
    expect(file("grants.md")).toContain(
      [
        "| call | `GET /invoices` at `$URL`, as `listInvoices` | `api` |",
        "| call | `POST /refunds` at `$URL`, as `refundInvoice`, after approval | `api` |",
        "| pass on | the header `Authorization`, from the host's `AUTH` | `api` |",
      ].join("\n"),
    );
  });

  test.each([
    [undefined, [false, true, true]],
    ["always", [true, true, true]],
    ["never", [false, false, false]],
    [{ when: "is_large" }, [true, true, true]],
  ])("with approval %j asks about these methods, and the grants page agrees", (approval, expected) => {
    const { api, file } = built(BILLING, { approval });
    const { members } = declaredApi("api", api, {}, () => () => true);
    expect(members.map(({ needsApproval }) => needsApproval !== undefined)).toEqual(expected);
    const rows = file("grants.md").match(/^\| call .*/gm);
    expect(rows.map((row) => row.includes("after approval"))).toEqual(expected);
  });

  test("cannot set a header that would not be sent", () => {
    expect(built(BILLING, { headers: { Host: "a.test", "X-Note": "a\nb" } }).problems).toEqual([
      "invalid-name: Host is set by the HTTP client; remove it",
      "invalid-value: a header holds one line of Latin-1 text",
    ]);
  });

  test("has stubs that show what each operation gives", () => {
    const sandboxes = { py: { functions: ["api"] }, js: { engine: "quickjs", functions: ["api"] } };
    const { file } = built(BILLING, {}, { sandboxes, agents: agent(["py", "js"]) });
    expect(file("pyi")).toContain("def listInvoices() -> Invoice:");
    expect(file("d.ts")).toMatch(/listInvoices\(.*\): Promise<Invoice>/);
  });

  test("tells a sandbox's model what each operation gives", async () => {
    const api = declaredApi("api", built(BILLING).api, {}, undefined);
    const main = scripted("main", [{ text: "Hi." }], { tools: [pythonTool({ functions: [api] })] });
    await runnerOf(main).say("Hi.");
    expect(main.requests[0].tools[0].description).toContain("def listInvoices() -> Invoice:");
  });

  test("cannot give a native sandbox an operation that needs approval", () => {
    const more = { sandboxes: { py: { engine: "native", clock: true, functions: ["api"] } }, agents: agent(["py"]) };
    expect(built(BILLING, {}, more).problems).toEqual([
      expect.stringMatching(/^approval-in-sandbox: "api" can call "api.refundInvoice", which needs approval/),
    ]);
    expect(built(BILLING, { approval: "never" }, more).problems).toEqual([]);
    expect(built(BILLING, { operations: ["list*"] }, more).problems).toEqual([]);
  });

  test("may expect calls of its operations, and no others", () => {
    const tests = [
      {
        name: "t",
        turns: [{ user: "Hi", expect: { calls: [{ call: "listInvoices" }], not_called: ["refundInvoic"] } }],
      },
    ];
    expect(built(BILLING, {}, { tests }).problems).toEqual([
      'unknown-tool: no tool "refundInvoic"; did you mean "refundInvoice"?',
    ]);
  });
});

test("a shell's variable in a header is an error that says what the variable must hold", () => {
  const { problems } = built(openApi({ "/": { get: {} } }), { headers: { Authorization: "Bearer $TOK" } });
  expect(problems).toContain(
    'invalid-value: $TOK is not expanded; write { from_env: TOK } for the whole value, and put the "Bearer " in the variable too',
  );
});

test("a short prefix that matches nothing gets the document's names, and no guess", () => {
  expect(built(openApi({ "/": { get: { operationId: "list" } } }), { operations: ["zz*"] }).problems).toEqual([
    'unknown-operation: no operation matches "zz*"; the document has list',
  ]);
});
