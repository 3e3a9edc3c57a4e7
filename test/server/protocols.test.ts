import { readdirSync, readFileSync } from "node:fs";
import { textOf } from "adk-gen";
import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { type Protocol, route } from "../../runtime/server/protocol.js";
import { adkProtocol } from "../../runtime/server/protocols/adk/protocol.js";
import { eventStream } from "../../runtime/server/response/event-stream.js";
import { routerOf } from "../../runtime/server/router.js";
import { calls, runnerOf, scripted, tool } from "../support/agents.js";

/** A protocol that checks nothing itself. */
const plain: Protocol = {
  errorBody: ({ message }) => ({ problem: message }),
  routes: [
    route("GET", "/added", () => new Response("private")),
    { method: "GET", path: "/opted-out", open: true, answer: () => new Response("public") },
    route("POST", "/say/:user", async (exchange) => {
      const { access, service } = exchange;
      const request = {
        userId: exchange.param("user"),
        sessionId: "s",
        message: "Hi",
        stream: false,
        mustExist: false,
      };
      return eventStream(
        exchange,
        (signal) => service.admission.run(access, service.runnerNamed("app"), request, signal),
        {
          event: ({ content }) => (textOf(content) ? ["begin", textOf(content)] : []),
          result: ({ status }) => [status],
          failure: ({ message }) => [message],
        },
      );
    }),
  ],
};

function clientOfBoth(options) {
  const router = routerOf([adkProtocol, plain], { runners: [], ...options });
  return async (method: string, path: string, headers = {}) => {
    const response = await router.fetch(new Request(`http://localhost${path}`, { method, headers }), {});
    return [response.status, await response.text()];
  };
}

test("a route that is added needs a credential unless it opts out, and the fallback needs none", async () => {
  const send = clientOfBoth({ token: "operator", fallback: () => new Response("page") });
  expect(await send("GET", "/added")).toEqual([401, '{"problem":"the credential is missing or wrong"}']);
  expect((await send("HEAD", "/added"))[0]).toBe(401);
  expect(await send("GET", "/added", { authorization: "Bearer operator" })).toEqual([200, "private"]);
  expect(await send("GET", "/opted-out")).toEqual([200, "public"]);
  expect(await send("GET", "/other")).toEqual([200, "page"]);
});

test("of ADK's routes, only /health opts out", () => {
  expect(adkProtocol.routes.filter(({ open }) => open).map(({ path }) => path)).toEqual(["/health"]);
});

test("another protocol's runs are admitted and streamed under the same rules", async () => {
  const tools = [tool("pay", () => 1, { scopes: ["money"] })];
  const runner = runnerOf(scripted("a", [calls("pay"), { echo: true }], { tools }));
  const send = clientOfBoth({ runners: [runner], authenticate: () => ({ userId: "u", scopes: [] }) });
  expect(await send("POST", "/say/v")).toEqual([403, `{"problem":"these are another user's sessions"}`]);
  expect(await send("POST", "/say/u")).toEqual([
    200,
    expect.stringMatching(/^data: begin\n\ndata: .*needs the scope money.*\n\ndata: done\n\n$/),
  ]);
});

test("only the handler imports a protocol", () => {
  const folder = packageFile("runtime/server");
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  expect(files.filter((file) => /"[./]+protocols\//.test(readFileSync(`${folder}/${file}`, "utf8")))).toEqual([
    "handler.ts",
  ]);
});
