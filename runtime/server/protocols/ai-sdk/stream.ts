import { standingEvents } from "../../../session/standing-events.js";
import type { RunEvents } from "../../admission/admission.js";
import type { Exchange } from "../../exchange.js";
import { HttpError } from "../../failure.js";
import { eventStream } from "../../response/event-stream.js";
import {
  type Conversation,
  conversationIn,
  isSaidByUser,
  storedEvents,
  turnsIn,
} from "../conversation/conversation.js";
import { takeOwedReplay } from "./owed-replays.js";
import { Reply, untilStopped } from "./reply.js";

/**
 * The running background turn, from its start. One that has stopped is sent only to a page that has not had its end:
 * one that the history has just told of it, or one that says so with `?replay=true`.
 */
export async function resume(exchange: Exchange): Promise<Response> {
  const conversation = conversationIn(exchange);
  const { runner, key } = conversation;
  const replay = exchange.http.req.query("replay") ?? "false";
  if (replay !== "true" && replay !== "false") throw new HttpError(400, 'replay must be "true" or "false"');
  const isWanted = takeOwedReplay(conversation) || replay === "true" || (await runner.runs.current(key)) !== undefined;
  const stored = isWanted ? await storedEvents(conversation) : [];
  const request = standingEvents(stored).findLast((event) => event.actions.run?.start ?? isSaidByUser(event));
  const turn = turnsIn(stored, conversation).at(-1);
  if (!turn || !request?.actions.run?.start?.isBackground) return exchange.http.body(null, 204);

  const [run, after] = [{ ...key, runId: request.invocationId }, stored.at(-1)?.id];
  // The message shows nothing, but it opens the stream without waiting for the agent.
  const past = turn.message ? [turn.message, ...turn.events] : turn.events;
  async function* events(signal: AbortSignal): RunEvents {
    yield* past;
    return yield* exchange.service.admission.follow(exchange.access, runner, run, { after, stream: true, signal });
  }
  const reply = new Reply(conversation, turn.id);
  reply.replays(past);
  return eventStream(exchange, (signal) => untilStopped(events(signal)), reply);
}

/** It answers once the turn has stopped. */
export async function stop(exchange: Exchange): Promise<Response> {
  await stopTurn(conversationIn(exchange));
  return exchange.http.body(null, 204);
}

export async function stopTurn({ runner, key }: Conversation): Promise<void> {
  const running = await runner.runs.current(key);
  if (running) await runner.runs.cancel(running);
}
