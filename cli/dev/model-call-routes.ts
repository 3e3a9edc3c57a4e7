import { Hono } from "hono";
import { ModelCalls } from "./model-calls.js";
import type { Workbench } from "./workbench.js";

const SESSION = "/apps/:appName/users/:userId/sessions/:sessionId";

/** What each model call was sent. The recording begins when these routes are made. */
export function modelCallRoutes(workbench: Workbench): Hono {
  // A handler may have a runner of its own, whose sessions the page cannot open.
  const calls = new ModelCalls(({ key, store }) => workbench.runnerAt(key)?.store === store);
  return new Hono()
    .get(`${SESSION}/turns/:invocationId/model-calls`, (exchange) => {
      const { invocationId, ...key } = exchange.req.param();
      return exchange.json(calls.of(key)?.ofTurn(invocationId) ?? []);
    })
    .get(`${SESSION}/model-calls/:index`, (exchange) => {
      const { index, ...key } = exchange.req.param();
      const request = /^\d+$/.test(index) && calls.of(key)?.request(Number(index));
      return request ? exchange.json(request) : exchange.json({ detail: "this model call is no longer kept" }, 404);
    });
}
