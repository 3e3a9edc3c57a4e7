import { expect, test } from "vitest";
import { mcpServer } from "../../runtime/app/declared-mcp.js";
import { connected, openApi } from "./harness.js";

const DOCUMENT = openApi({ "/a": { get: { operationId: "read" } } });
const withHeader = (env: object, more = {}) =>
  connected(DOCUMENT, undefined, { headers: { "X-Key": { from_env: "BILLING_AUTH", ...more } } }, env);

test.each([
  [{}, "BILLING_AUTH, which is not set"],
  [{ BILLING_AUTH: "" }, "BILLING_AUTH, which is empty"],
  [{ BILLING_AUTH: " \n" }, "BILLING_AUTH, which is empty"],
  [{ URL: "" }, "URL, which is empty"],
])("an API does not load with %j", async (env, problem) => {
  await expect(withHeader(env)).rejects.toThrow(`the API "api" needs the environment variable ${problem}`);
});

test.each(["spare", ""])("an empty variable gives way to the default %j", async (value) => {
  const { sent } = await withHeader({ BILLING_AUTH: "" }, { default: value });
  expect((await sent("read")).headers["x-key"]).toBe(value);
});

test("an MCP server's header refuses an empty variable, and a command gets it", () => {
  const KEY = { fromEnv: "KEY" };
  const server = (declared) => mcpServer("m", declared, () => ".", { env: { KEY: "" } });
  expect(() => server({ url: "http://127.0.0.1", headers: { KEY } })).toThrow("variable KEY, which is empty");
  expect(server({ command: "a", cwd: ".", args: [KEY], env: { KEY } })).toMatchObject({ args: [""], env: { KEY: "" } });
});
