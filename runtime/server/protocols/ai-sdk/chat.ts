import type { Exchange } from "../../exchange.js";
import { eventStream } from "../../response/event-stream.js";
import { Reply, untilStopped } from "./reply.js";
import { chatRequest } from "./request.js";
import { stopTurn } from "./stream.js";

/** Runs one turn, and streams it. */
export async function chat(exchange: Exchange): Promise<Response> {
  const { conversation, run } = await chatRequest(exchange);
  // A message waits for a background turn to end, which is of no use if it takes that turn back.
  if (run.replaces !== undefined) {
    // A message that will be refused stops nothing.
    exchange.access.checkState(run.state ?? {}, conversation.runner.agent.stateSchema);
    await stopTurn(conversation);
  }
  const reply = new Reply(conversation, run.messageId);
  const request = { ...run, approvals: run.approvals && (await reply.resumeWith(run.approvals)) };
  return eventStream(exchange, (signal) => untilStopped(exchange.run(conversation.runner, request, signal)), reply);
}
