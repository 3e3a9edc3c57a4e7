import type { Runner, RunRequest } from "../../runner.js";
import { eventStream } from "../event-stream.js";
import {
  bodyOf,
  type Exchange,
  type Routes,
  requireSession,
  runnerNamed,
  type Service,
  signalOf,
} from "../exchange.js";
import { RunSlots } from "../limits.js";
import { Fields } from "./fields.js";
import { inputFrom } from "./from-wire.js";
import { wireEvent } from "./to-wire.js";

interface AdmittedRun {
  readonly runner: Runner;
  readonly request: RunRequest;
  readonly freeSlot: () => void;
}

export function addRunRoutes(routes: Routes, service: Service): void {
  const slots = new RunSlots(service.limits);

  routes.post("/run", async (exchange) => {
    const { runner, request, freeSlot } = await admit(exchange, service, slots);
    try {
      const events: object[] = [];
      for await (const event of runner.run({ ...request, stream: false, signal: signalOf(exchange) })) {
        if (!event.partial) events.push(wireEvent(event));
      }
      return exchange.json(events);
    } finally {
      freeSlot();
    }
  });

  routes.post("/run_sse", async (exchange) => {
    const { runner, request, freeSlot } = await admit(exchange, service, slots);
    const frames = await eventStream((signal) => runner.run({ ...request, signal }), {
      clientLeft: signalOf(exchange),
      readerWaitMs: service.limits.readerWaitMs,
      onError: service.onError,
      onEnd: freeSlot,
      disconnect: exchange.env.connection?.disconnect,
    });
    return exchange.body(frames, 200, {
      "content-type": "text/event-stream; charset=utf-8",
      "cache-control": "no-cache",
      "x-accel-buffering": "no",
      // Without it, the adapter for Node holds the first frames back to see whether the body is short.
      "transfer-encoding": "chunked",
    });
  });
}

async function admit(exchange: Exchange, service: Service, slots: RunSlots): Promise<AdmittedRun> {
  const body = new Fields(await bodyOf(exchange, service));
  const access = exchange.get("access");
  const userId = body.name("userId");
  const sessionId = body.name("sessionId");
  access.checkUser(userId);
  const [only, another] = service.runners();
  const runner = only && !another && !body.string("appName") ? only : runnerNamed(body.name("appName"), service);
  const state = body.data("stateDelta") ?? {};
  access.checkState(state, runner.agent.stateSchema);
  const input = inputFrom(body.object("newMessage") ?? body.refuse("newMessage"));
  if (input.approvals?.some(({ approved }) => approved)) access.checkApproves();
  const stream = body.boolean("streaming") ?? false;
  const request = { ...input, userId, sessionId, state, stream, scopes: access.caller?.scopes };

  // Taken first, so that a server which is full answers without its store.
  const freeSlot = slots.take(access.caller?.userId);
  try {
    await requireSession(runner, { appName: runner.appName, userId, sessionId });
  } catch (error) {
    freeSlot();
    throw error;
  }
  return { runner, request, freeSlot };
}
