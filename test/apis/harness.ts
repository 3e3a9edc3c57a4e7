import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { compileSpec } from "../../generator/compile.js";
import { generate } from "../../generator/generate.js";
import { declaredApi } from "../../runtime/app/declared-api.js";
import type { Tool } from "../../runtime/core/tool.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { directContexts } from "../../runtime/tools/direct-context.js";
import { executeTool } from "../../runtime/tools/execute.js";

export interface Seen {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export type Answer = (response: ServerResponse, request: Seen) => unknown;

const SPEC = "spec/app.agent.yaml";

/** A server on loopback that keeps each request as it came. */
export async function restServer(answer: Answer = (response) => response.writeHead(204).end()) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const one = { method, url, headers, body: Buffer.concat(await request.toArray()) };
    seen.push(one);
    answer(response, one);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, seen, close: () => once(server.close(), "close") };
}

export function openApi(paths: object, more: object = {}) {
  return { openapi: "3.0.3", servers: [{ url: "https://api.example.com/v1" }], paths, ...more };
}

/** A document whose one operation, `op`, takes this JSON body. */
export function taking(schema: object, schemas: object = {}) {
  const requestBody = { required: true, content: { "application/json": { schema } } };
  return openApi({ "/": { post: { operationId: "op", requestBody } } }, { components: { schemas } });
}

export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });

/** Builds, in memory, a spec whose API `api` has this document. `more` holds other files, and other keys of the spec. */
export function built(
  document: object | string,
  api: object = {},
  { files = {}, ...more }: Record<string, object> = {},
) {
  const spec = {
    version: 1,
    apis: { api: { openapi: "../api.yaml", operations: ["*"], ...api } },
    agents: { main: { model: "openai/m", instruction: "Help.", tools: ["api"] } },
    ...more,
  };
  const all = { [SPEC]: spec, "api.yaml": document, ...files };
  const read = (path: string) =>
    path in all
      ? Buffer.from(typeof all[path] === "string" ? all[path] : JSON.stringify(all[path]))
      : "there is no such file";
  const project = { dir: packageFile("project"), folders: { spec: "spec", generated: "generated" }, read };
  const { diagnostics, result } = compileSpec(SPEC, project);
  return {
    problems: diagnostics.map(({ code, message }) => `${code}: ${message}`),
    diagnostics,
    api: result?.spec.apis.get("api"),
    file: (extension: string) => generate([SPEC], project).files.get(`generated/app.${extension}`),
  };
}

/** The tools of a document, and the loopback server that they call. */
export async function connected(document: object | string, answer?: Answer, api: object = {}, env = {}) {
  const server = await restServer(answer);
  const { api: declared, problems } = built(document, { base_url: { from_env: "URL" }, ...api });
  if (!declared) throw new Error(problems.join("\n"));
  const toolset = declaredApi("api", declared, { env: { URL: server.url, ...env } }, () => () => true);
  const ctx = directContexts("app", "main", undefined)({ userId: "u", sessionId: "s" });
  const tool = (name: string): Tool => toolset.members.find((member) => member.name === name);
  const call = async (name: string, args = {}) => executeTool(tool(name), args, ctx);
  const sent = async (name: string, args = {}) => {
    await call(name, args);
    return server.seen.at(-1);
  };
  return { ...server, toolset, tool, ctx, call, sent };
}
