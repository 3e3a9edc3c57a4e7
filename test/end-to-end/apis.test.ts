import { expect, test, vi } from "vitest";
import { openApi, restServer } from "../apis/harness.js";
import { moveAway, startBundle } from "../support/bundles.js";
import { scratchProject } from "../support/scratch.js";

const json = (schema: object) => ({ content: { "application/json": { schema } } });
const DOCUMENT = JSON.stringify(
  openApi({
    "/invoices": {
      get: { operationId: "listInvoices", responses: { 200: json({ items: { $ref: "invoice.yaml" } }) } },
    },
    "/invoices/{id}/scan": { get: { operationId: "get-scan" } },
    "/refunds": { post: { operationId: "refund", requestBody: json({ properties: { total: { type: "number" } } }) } },
  }),
);

const SPEC = `version: 1
root: clerk
defaults: { model: openai/m }
functions:
  refund: { returns: string }
apis:
  billing:
    openapi: ../billing.json
    base_url: { from_env: BILLING_URL }
    headers: { Authorization: { from_env: BILLING_AUTH } }
    operations: ["*"]
    approval: { when: is_large }
  archive: { openapi: ../billing.json, base_url: { from_env: BILLING_URL }, operations: [listInvoices] }
sandboxes:
  python: { functions: [billing], artifacts: read-only }
agents:
  clerk: { instruction: Help., tools: [billing, archive, refund, python] }
tests:
  - name: a name that is shared goes to neither API
    script:
      clerk:
        - calls: [{ call: billing_listInvoices }, { call: archive_listInvoices }, { call: refund }]
        - { call: get-scan, args: { id: "1" } }
        - { call: billing_refund, args: { body: { total: 500 } } }
        - text: Done.
    turns:
      - user: Go.
        expect:
          paused: true
          artifacts: [scan.png]
          calls: [{ call: billing_listInvoices }, { call: refund }]
      - { approve: true, expect: { text: Done. } }
  - name: code pauses for one refund
    script:
      clerk:
        - call: python
          args:
            code: "[billing.refund(body=one) for one in billing.listInvoices()], billing.get_scan('1')['bytes']"
        - echo: true
    turns:
      - { user: Go., expect: { paused: true } }
      - { approve: true, expect: { text: { contains: '[["ok","ok"],4]' }, calls: [{ call: get-scan }] } }
`;

const FILES = {
  "billing.json": DOCUMENT,
  "invoice.yaml": "properties: { total: { type: number } }",
  "spec/app.agent.yaml": SPEC,
  "spec/app.handlers.ts": `import type { AppHandlers } from "../generated/app.js";
export default {
  refund: () => "ours",
  is_large: (args, ctx) => ctx.toolName === "refund" && JSON.stringify(args).length > 20,
} satisfies AppHandlers;`,
};

async function billing() {
  const { url, seen } = await restServer((response, { url: path }) => {
    if (path.endsWith("scan"))
      return response
        .writeHead(200, { "content-type": "image/png", "content-disposition": "inline; filename=scan.png" })
        .end("\0PNG");
    response.setHeader("content-type", "application/json");
    return response.end(JSON.stringify(path === "/refunds" ? "ok" : [{ total: 5 }, { total: 700 }]));
  });
  return { seen, env: { BILLING_URL: url, BILLING_AUTH: "Bearer 0123456789" } };
}

test("a model and its code call operations, and a POST that waits for approval is sent once", async () => {
  const { seen, env } = await billing();
  const project = scratchProject(FILES).build();
  expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
  const { exited, output } = project.start(["test"], env);
  expect(await exited, output.stdout + output.stderr).toBe(0);
  const posts = seen.filter(({ method }) => method === "POST");
  expect(posts.map(({ body }) => JSON.parse(String(body)).total).sort()).toEqual([5, 500, 700]);
  expect(seen.filter(({ headers }) => headers.authorization !== env.BILLING_AUTH)).toHaveLength(1);
});

test("a bundle calls an API without its document", async () => {
  const { env } = await billing();
  const project = scratchProject({
    ...FILES,
    "script.yaml": "clerk: [{ call: archive_listInvoices }, { echo: true }]",
  });
  expect(project.build().adk(["bundle"])).toMatchObject({ status: 0 });
  const script = project.read("script.yaml");
  const deploy = moveAway(project, "deploy");
  deploy.write({ "script.yaml": script });
  const { ask } = await startBundle(deploy, ["--script", deploy.path("script.yaml")], env);
  expect(await ask("app")).toBe('{"result":[{"total":5},{"total":700}]}');
});

test("a check and a watch see the files that a document refers to", async () => {
  const project = scratchProject(FILES).build();
  project.edit("invoice.yaml", "total", "amount");
  expect(project.adk(["build", "--check"]).stderr).toContain("changed-output");
  project.start(["build", "--watch"]);
  const eventually = (check: () => void) => vi.waitFor(check, { timeout: 20_000, interval: 20 });
  await eventually(() => expect(project.read("generated/app.pyi")).toContain("amount"));
  project.edit("invoice.yaml", "amount", "balance");
  await eventually(() => expect(project.read("generated/app.pyi")).toContain("balance"));
});
