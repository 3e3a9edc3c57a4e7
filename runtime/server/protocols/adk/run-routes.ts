import { failureIdOf } from "../../../core/error.js";
import type { Event } from "../../../core/event.js";
import type { Runner } from "../../../runner.js";
import type { RunAddress } from "../../../runs/runs.js";
import type { RequestedRun, RunEvents } from "../../admission/admission.js";
import type { Exchange } from "../../exchange.js";
import { HttpError } from "../../failure.js";
import { type Route, route } from "../../protocol.js";
import { Fields } from "../../request/fields.js";
import { readUpload } from "../../request/upload.js";
import { eventStream, type StreamFormat } from "../../response/event-stream.js";
import { arrayPieces, jsonBody } from "../../response/json-pieces.js";
import { slicedResponse } from "../../response/sliced-response.js";
import { inputFrom } from "./from-wire.js";
import { SESSION, sessionOf } from "./paths.js";
import { wireEvent, wireFailure } from "./to-wire.js";

const RUN = `${SESSION}/runs/:run`;

const FRAMES: StreamFormat = {
  event: (event) => [JSON.stringify(wireEvent(event))],
  result: () => [],
  failure: (failure) => [JSON.stringify(wireFailure(failure))],
};

export const runRoutes: readonly Route[] = [
  route("POST", "/run", async (exchange) => {
    const { runner, request } = await requestedRun(exchange);
    if (request.background) return accepted(exchange, runner, request);
    const events: Event[] = [];
    for await (const event of exchange.run(runner, { ...detached(request), stream: false }, exchange.signal)) {
      if (!event.partial) events.push(event);
    }
    return slicedResponse(exchange, jsonBody(arrayPieces(events, wireEvent)));
  }),

  route("POST", "/run_sse", async (exchange) => {
    const { runner, request } = await requestedRun(exchange);
    return eventStream(exchange, (signal) => exchange.run(runner, detached(request), signal), FRAMES);
  }),

  route("GET", `${SESSION}/runs`, async (exchange) => {
    const { runner, key } = sessionOf(exchange);
    const current = await runner.runs.current(key);
    return exchange.http.json(current ? [{ runId: current.runId }] : []);
  }),

  route("GET", RUN, async (exchange) => {
    const { runner, run } = runOf(exchange);
    return exchange.http.json({ status: (await runner.runs.status(run)) ?? refuseUnknown(run) });
  }),

  route("DELETE", RUN, async (exchange) => {
    const { runner, run } = runOf(exchange);
    return exchange.http.json({ status: (await runner.runs.cancel(run)) ?? refuseUnknown(run) });
  }),

  route("GET", `${RUN}/events`, async (exchange) => {
    const { runner, run } = runOf(exchange);
    const { req } = exchange.http;
    const after = req.header("last-event-id") || req.query("after") || undefined;
    const stream = req.query("streaming") === "true";
    if (!(await runner.runs.status(run))) refuseUnknown(run);
    async function* events(signal: AbortSignal): RunEvents {
      try {
        return yield* exchange.service.admission.follow(exchange.access, runner, run, { after, stream, signal });
      } catch (error) {
        // The client has been told of this failure.
        if (after === undefined || failureIdOf(error) !== after) throw error;
        return undefined;
      }
    }
    return eventStream(exchange, events, { ...FRAMES, isResumable: true });
  }),
];

async function accepted(exchange: Exchange, runner: Runner, request: RequestedRun): Promise<Response> {
  const runId = await exchange.service.admission.start(exchange.access, runner, request, exchange.signal);
  exchange.endTransfer();
  return exchange.http.json({ runId }, 202);
}

/** A client gives an id so that it can ask again when its connection breaks, so that must not cancel the run. */
function detached(request: RequestedRun): RequestedRun {
  return request.runId === undefined ? request : { ...request, background: true };
}

function runOf(exchange: Exchange): { runner: Runner; run: RunAddress } {
  const { runner, key } = sessionOf(exchange);
  return { runner, run: { ...key, runId: exchange.param("run") } };
}

function refuseUnknown({ runId }: RunAddress): never {
  throw new HttpError(404, `Run not found: ${runId}`);
}

async function requestedRun(exchange: Exchange): Promise<{ runner: Runner; request: RequestedRun }> {
  const { service } = exchange;
  const upload = await readUpload(exchange);
  if (upload.lacksRequest) throw new HttpError(400, 'the form has no field "request", which holds the run\'s JSON');
  const body = new Fields(upload.body);
  const userId = body.name("userId");
  const sessionId = body.name("sessionId");
  const [only, another] = service.runners();
  const runner = only && !another && !body.string("appName") ? only : service.runnerNamed(body.name("appName"));
  const input = inputFrom(body, upload);
  const state = body.data("stateDelta");
  const [runId, background] = [body.string("runId"), body.boolean("background")];
  const stream = body.boolean("streaming") ?? false;
  const turn = { ...input, state, replaces: body.string("replaces") };
  return { runner, request: { ...turn, userId, sessionId, stream, runId, background, mustExist: true } };
}
