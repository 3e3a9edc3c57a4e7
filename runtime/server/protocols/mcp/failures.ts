import { type CallToolResult, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { failureIdOf, isRefusal } from "../../../core/error.js";
import type { PendingCall } from "../../../core/event.js";
import { agentsFrom } from "../../../turn/reachable.js";
import { describeFailure } from "../../../values/secrets/redaction.js";
import { failureOf, HttpError } from "../../failure.js";
import { MOST_ROUNDS } from "./approval.js";
import { REFUSED } from "./errors.js";
import { cutToFit, STREAMED_RESULT_BYTES } from "./result-size.js";
import { textBlock, withNote } from "./results.js";
import type { Serving } from "./serving.js";

/**
 * The tool's error for a run that failed. For a request that is at fault or is turned away, it throws JSON-RPC's. `note` says
 * what has run.
 */
export function failedResult(error: unknown, serving: Serving, signal: AbortSignal, note?: string): CallToolResult {
  if (!(error instanceof HttpError || isRefusal(error)))
    return withNote(cutToFit(errorResult(causeOf(error, serving, signal)), STREAMED_RESULT_BYTES), note);
  const message = note ? `${error.message}\n${note}` : error.message;
  // A client would take the status 404 for the end of its connection, so a missing session is a fault of the request.
  if (!(error instanceof HttpError) || error.status === 404)
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  serving.onRefused?.(new HttpError(error.status, message, error.headers));
  throw new ProtocolError(REFUSED, message);
}

function causeOf(error: unknown, { service, runner, access }: Serving, signal: AbortSignal): string {
  const { message } = failureOf(error, signal, service.onError);
  if (access.caller || failureIdOf(error) === undefined) return message;
  // These are the words of the session's last event, which the operator may read.
  const agents = [...agentsFrom(runner.agent, ({ subAgents }) => subAgents).values()];
  const secrets = agents.flatMap((agent) => agent.secrets?.() ?? []);
  return `the run failed: ${describeFailure(error, secrets)}`;
}

/** The calls are left waiting, and the session's next message denies them. */
export function notRunResult(pending: readonly PendingCall[], why: string): CallToolResult {
  return errorResult(
    `${stoppedBefore(pending)} That needs a person's approval, but ${why}. No message or argument can approve it.`,
  );
}

/** Ends a call before its client would give it up, with no result and no session's id. */
export function outOfRoundsResult(pending: readonly PendingCall[]): CallToolResult {
  return errorResult(
    `${stoppedBefore(pending)} That needs a person's approval, and one call of this tool can ask only ${MOST_ROUNDS} times. ` +
      'To go on, call this tool with the same session_id and the message "". Any other message denies what waits.',
  );
}

function stoppedBefore(pending: readonly PendingCall[]): string {
  const names = [...new Set(pending.map(({ name }) => name))].join(", ");
  return `The agent stopped before calling ${names}, which did not run.`;
}

function errorResult(text: string): CallToolResult {
  return { isError: true, content: [textBlock(text)] };
}
