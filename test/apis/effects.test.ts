import { pythonTool } from "adk-gen";
import { expect, test } from "vitest";
import { withoutCauses } from "../../runtime/server/access/causes.js";
import { runnerOf, scripted, tool } from "../support/agents.js";
import { type Answer, connected, openApi } from "./harness.js";

const parameters = [
  { name: "id", in: "path", required: true, schema: { type: "string" } },
  { name: "note", in: "header", schema: { type: "string" } },
];
const DOCUMENT = openApi({
  "/pay/{id}": { post: { operationId: "pay", parameters }, get: { operationId: "look", parameters } },
});
const NOT_RUN = "pay, denied or refused, so not run (1)";

const byId: Answer = (response, { url }) =>
  url === "/pay/lost" ? response.destroy() : response.writeHead(Number(url.slice(5))).end("trace ".repeat(999));
const billing = (more = {}) => connected(DOCUMENT, byId, { approval: "never", ...more });

async function ran(tools, call: string, args: object) {
  const runner = runnerOf(scripted("a", [{ call, args }, { text: "done" }], { tools }));
  await runner.say("Go");
  const [result] = await runner.results();
  const events = await runner.events();
  return { result, events, failures: events.flatMap(({ actions }) => Object.values(actions.failedCalls ?? {})) };
}

/** The first call only makes sure that there is an account. */
async function accountAfter({ toolset }, call: string): Promise<string> {
  const functions = [toolset, tool("begin", () => 1)];
  const { result } = await ran([pythonTool({ name: "code", functions })], "code", { code: `begin()\napi.${call}` });
  return String(result.stderr).split("The code had made")[1];
}

test.each(["500", "502", "503", "504", "302", "lost"])("a POST that ends in %s may have taken effect", async (id) => {
  const api = await billing();
  const { result, events } = await ran([api.toolset], "pay", { id });
  expect(result.error).toMatch(/; the call may have taken effect$/);
  expect(JSON.stringify(events.map(withoutCauses))).not.toContain("trace ");
  expect(await accountAfter(api, `pay(id="${id}")`)).toMatch(/pay, [^(]*may have taken effect/);
});

test("the error of a rejected POST or of a GET speaks of no effect", async () => {
  const api = await billing();
  await expect(api.call("pay", { id: "422" })).rejects.toThrow(/422.*…$/);
  await expect(api.call("look", { id: "501" })).rejects.toThrow(/501.*…$/);
  expect(await accountAfter(api, 'look(id="501")')).toContain("look, failed (1)");
});

test.each([
  ["id=[5]", {}],
  ['id=".."', {}],
  ['id=""', {}],
  ['id="200", note="a\\nb"', {}],
  ['id="200"', { headers: { Authorization: { from_locals: "token" } } }],
])("pay(%s) with %j is not sent, and is listed as not run", async (args, more) => {
  const api = await billing(more);
  expect(await accountAfter(api, `pay(${args})`)).toContain(NOT_RUN);
  expect(api.seen).toEqual([]);
});

test("a call that cannot connect is not run, and its error names no address", async () => {
  const api = await billing();
  await api.close();
  expect(await ran([api.toolset], "pay", { id: "200" })).toMatchObject({
    result: { error: 'the API "api" could not be reached, so pay did not run: ECONNREFUSED' },
    failures: ["not_run"],
  });
});

test("a refused call is not run under a fallback name too", async () => {
  const { toolset } = await billing();
  expect(await ran([toolset, tool("pay", () => 1)], "api_pay", { id: ".." })).toMatchObject({
    result: { error: expect.stringContaining('cannot be ".."') },
    failures: ["not_run"],
  });
});

test("a handler that pays, and then lets a refusal through, has run", async () => {
  const api = await billing();
  const both = tool("both", () => api.call("pay", { id: "200" }).then(() => api.call("pay", { id: ".." })));
  expect([(await ran([both], "both", {})).failures, api.seen.length]).toEqual([["threw"], 1]);
});
