import { type CallToolResult, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { failureIdOf, isRefusal } from "../../core/error.js";
import type { PendingCall } from "../../core/event.js";
import { agentsFrom } from "../../turn/reachable.js";
import { describeFailure } from "../../values/redaction.js";
import { failureOf, HttpError } from "../failure.js";
import { REFUSED } from "./errors.js";
import { textBlock } from "./results.js";
import type { Serving } from "./serving.js";

/** The tool's error for a run that failed. For a request that is at fault or is turned away, it throws JSON-RPC's. */
export function failedResult(error: unknown, serving: Serving, signal: AbortSignal): CallToolResult {
  const { service, runner, access } = serving;
  // A client would take the status 404 for the end of its connection, so a missing session is a fault of the request.
  if (error instanceof HttpError && error.status !== 404) {
    serving.onRefused?.(error);
    throw new ProtocolError(REFUSED, error.message);
  }
  if (error instanceof HttpError || isRefusal(error))
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, error.message);
  const { message } = failureOf(error, signal, service.onError);
  if (access.caller || failureIdOf(error) === undefined) return errorResult(message);
  // These are the words of the session's last event, which the operator may read.
  const agents = [...agentsFrom(runner.agent, ({ subAgents }) => subAgents).values()];
  const secrets = agents.flatMap((agent) => agent.secrets?.() ?? []);
  return errorResult(`the run failed: ${describeFailure(error, secrets)}`);
}

/** The calls are left waiting, and the session's next message denies them. */
export function notRunResult(pending: readonly PendingCall[], why: string): CallToolResult {
  const names = [...new Set(pending.map(({ name }) => name))].join(", ");
  return errorResult(
    `The agent stopped before calling ${names}, which did not run. That needs a person's approval, but ${why}. ` +
      "No message or argument can approve it.",
  );
}

function errorResult(text: string): CallToolResult {
  return { isError: true, content: [textBlock(text)] };
}
