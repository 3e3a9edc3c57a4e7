import type { Event } from "../../core/event.js";
import type { Runner } from "../../runner.js";
import type { RequestedRun } from "../admission.js";
import { eventStream, type StreamFormat } from "../event-stream.js";
import type { Exchange } from "../exchange.js";
import { Fields } from "../fields.js";
import { arrayPieces, jsonBody } from "../json-pieces.js";
import { type Route, route } from "../protocol.js";
import { slicedResponse } from "../sliced-response.js";
import { readUpload } from "../upload.js";
import { inputFrom } from "./from-wire.js";
import { wireEvent, wireFailure } from "./to-wire.js";

const FRAMES: StreamFormat = {
  event: (event) => [JSON.stringify(wireEvent(event))],
  result: () => [],
  failure: (failure) => [JSON.stringify(wireFailure(failure))],
};

export const runRoutes: readonly Route[] = [
  route("POST", "/run", async (exchange) => {
    const { runner, request } = await requestedRun(exchange);
    const events: Event[] = [];
    for await (const event of exchange.run(runner, { ...request, stream: false }, exchange.signal)) {
      if (!event.partial) events.push(event);
    }
    return slicedResponse(exchange, jsonBody(arrayPieces(events, wireEvent)));
  }),

  route("POST", "/run_sse", async (exchange) => {
    const { runner, request } = await requestedRun(exchange);
    return eventStream(exchange, (signal) => exchange.run(runner, request, signal), FRAMES);
  }),
];

async function requestedRun(exchange: Exchange): Promise<{ runner: Runner; request: RequestedRun }> {
  const { service } = exchange;
  const upload = await readUpload(exchange);
  const body = new Fields(upload.body);
  const userId = body.name("userId");
  const sessionId = body.name("sessionId");
  const [only, another] = service.runners();
  const runner = only && !another && !body.string("appName") ? only : service.runnerNamed(body.name("appName"));
  const input = inputFrom(body, upload);
  const state = body.data("stateDelta");
  const stream = body.boolean("streaming") ?? false;
  return { runner, request: { ...input, userId, sessionId, state, stream, mustExist: true } };
}
