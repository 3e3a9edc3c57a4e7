import { createHash } from "node:crypto";
import { failureIdOf, isAdkError, isRefusal } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { RunKey } from "../core/run.js";
import type { SessionKey } from "../core/store.js";
import type { TurnRequest } from "../turn/plan-turn.js";
import type { RunResult } from "../turn/run-turn.js";
import { isRecord } from "../values/json.js";
import { ActivityHost, type Assignment } from "./activity-host.js";
import type { ActivityOptions } from "./options.js";

const TURN_KEYS = ["message", "messageId", "replaces", "clientData", "approvals", "scopes", "state"];

/** `runId` defaults to an id that is the same in each attempt of the activity. Answers to a pause must give its id. */
export interface AgentRequest extends SessionKey, TurnRequest {
  readonly state?: JsonObject | undefined;
}

export interface AgentAnswer<Output = Json> extends RunResult<Output> {
  readonly runId: string;
}

export interface AgentActivities {
  /** One turn, run to its end or to a pause. A retry continues the same run. */
  askAgent(request: AgentRequest): Promise<AgentAnswer>;
}

/** The `activities` by which a Temporal `Worker` of one's own lets workflows call these runners' agents. */
export async function agentActivities(options: ActivityOptions): Promise<AgentActivities> {
  const host = await ActivityHost.create(options);
  return { askAgent: (request) => askAgent(host, request) };
}

/** @internal */
export async function askAgent(host: ActivityHost, request: AgentRequest): Promise<AgentAnswer> {
  // A workflow in another language sends `null` for what it leaves out.
  const given = Object.fromEntries(Object.entries(request ?? {}).filter(([, value]) => value !== null));
  const { appName, userId, sessionId, runId = runIdOf(host), ...turn } = given as AgentRequest;
  const run: RunKey = { appName, userId, sessionId, runId };
  const fault = faultIn(run, turn);
  if (fault) throw host.failure(`askAgent's ${fault}`, "refused", true);
  const { CancelledFailure } = host.sdk.activity;
  const ask = async ({ runner, locals, cancelled: signal }: Assignment): Promise<AgentAnswer> => {
    const asked = { ...turn, ...run, signal, locals: await locals() };
    const result = await runner.ask(asked).catch(async (error: unknown) => {
      if (!signal.aborted) throw error;
      // This attempt may only have followed the run, which an earlier one still has.
      await runner.runs.cancel(run);
      throw new CancelledFailure("the run was cancelled");
    });
    return { ...(result as RunResult), runId };
  };
  try {
    return await host.attend(run, ask, { endsWithWorkflow: true });
  } catch (error) {
    throw error instanceof CancelledFailure ? error : failureOf(host, error, run);
  }
}

/** What the runner would throw on, and not refuse, so that Temporal would retry it for ever. */
function faultIn(run: RunKey, turn: Omit<AgentRequest, keyof RunKey>): string | undefined {
  const id = Object.entries(run).find(([, value]) => typeof value !== "string" || value === "");
  if (id) return `"${id[0]}" must be text that is not empty`;
  const unknown = Object.keys(turn).find((key) => !TURN_KEYS.includes(key));
  if (unknown !== undefined) return `request has no key ${JSON.stringify(unknown)}`;
  const { approvals = [], state = {} } = turn;
  if (!Array.isArray(approvals) || !approvals.every(isRecord)) return '"approvals" must be a list of objects';
  return isRecord(state) ? undefined : '"state" must be an object';
}

function runIdOf({ sdk }: ActivityHost): string {
  const { workflowExecution, activityRunId, activityId } = sdk.activity.Context.current().info;
  return createHash("sha256")
    .update(JSON.stringify([workflowExecution?.runId ?? activityRunId, activityId]))
    .digest("hex")
    .slice(0, 32);
}

/** A run that has ended gives the same error to every attempt, so that is not retried. */
function failureOf(host: ActivityHost, error: unknown, run: RunKey): Error {
  if (isRefusal(error)) return host.failure(error.message, "refused", true);
  const known = isAdkError(error) ? error : undefined;
  if (known?.code === "cancelled" || known?.code === "session_deleted")
    return host.failure(known.message, known.code, true);
  const id = failureIdOf(error);
  if (id === undefined) return host.retryAfter(error, run);
  host.options.onError?.(error, run);
  return host.failure(`the run failed; its session has the cause, in the event ${id}`, known?.kind ?? "internal", true);
}
