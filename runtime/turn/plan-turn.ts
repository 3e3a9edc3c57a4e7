import { randomUUID } from "node:crypto";
import type { Agent } from "../core/agent.js";
import { type Content, functionResponsesOf } from "../core/content.js";
import { AdkError } from "../core/error.js";
import type { Event, EventActions } from "../core/event.js";
import type { JsonObject } from "../core/json.js";
import type { Position } from "../core/position.js";
import { checkMessage } from "../session/check-parts.js";
import { shortenText } from "../session/history/shorten.js";
import type { SessionLog } from "../session/session-log.js";
import { agentsFrom } from "./reachable.js";
import { changedSincePause, readPosition } from "./resume.js";

const MAX_MESSAGE_ID_LENGTH = 512;
const MAX_REASON_BYTES = 2 ** 11;

export interface Approval {
  /** The id of the paused `functionCall`. */
  readonly id: string;
  readonly approved: boolean;
  /** Why it is denied, which the model is told as the user's words. Past 2 KiB, its middle is cut. */
  readonly reason?: string | undefined;
}

export interface TurnRequest {
  /**
   * Makes the run durable, and is its `invocationId`. The same id again never repeats the message: it gives a finished
   * run's result, follows a live one, or continues one that was interrupted.
   */
  readonly runId?: string | undefined;
  /** A new message denies the calls that wait. */
  readonly message?: string | Content | undefined;
  /**
   * The client's id for `message`. If a message that still stands has this id, or its event has, the session is first
   * rewound to before that one's run.
   */
  readonly messageId?: string | undefined;
  /** The id of the message to go back to, in place of `messageId`. */
  readonly replaces?: string | undefined;
  /** Kept in the request's event, as `actions.clientData`. No model sees it. */
  readonly clientData?: JsonObject | undefined;
  readonly approvals?: readonly Approval[] | undefined;
  /** Left out, the run holds every scope. */
  readonly scopes?: readonly string[] | undefined;
}

/** How a run begins: with a message, or where it paused. */
export interface Turn {
  readonly invocationId: string;
  readonly agent: Agent;
  readonly userContent: Content;
  readonly messageId?: string | undefined;
  readonly scopes: readonly string[] | undefined;
  readonly resume: Position | undefined;
  /** The answer to each waiting call that this turn settles. */
  readonly confirmations: Record<string, boolean> | undefined;
  /** What the request's event keeps, besides its state and its answers. */
  readonly kept?: Pick<EventActions, "denialReasons" | "clientData">;
  /** Why a run that is continued cannot go on. */
  readonly failure?: AdkError | undefined;
  /** Set when the message replaces an earlier one. It stores the rewind, once nothing can refuse the request. */
  readonly rewind?: () => Promise<void>;
}

/** Decides what a request means in this session, or refuses it. Nothing is written. */
export function planTurn(request: TurnRequest, log: SessionLog, root: Agent, agents: ReadonlyMap<string, Agent>): Turn {
  const { message, messageId, approvals = [], scopes } = request;
  if ((message === undefined) === (approvals.length === 0)) {
    throw new AdkError("config", "a run takes either a message or approvals");
  }
  // Text has `includes` too, by which "admin:read" would hold "admin".
  if (scopes !== undefined && !Array.isArray(scopes)) throw new AdkError("config", '"scopes" must be a list of names');
  if (messageId !== undefined) checkMessageId(messageId, message);
  if (message === undefined) return { ...planResume(approvals, scopes, log, agents), kept: keptOf(request) };
  const userContent = checkMessage(message);
  const waiting = Object.keys(log.pause?.actions.requestedToolConfirmations ?? {});
  return {
    invocationId: request.runId ?? randomUUID(),
    agent: receiverOfResults(userContent, log, agents) ?? activeAgent(log, root, agents),
    userContent,
    messageId,
    scopes,
    resume: undefined,
    confirmations: log.pause && Object.fromEntries(waiting.map((id) => [id, false])),
    kept: keptOf(request),
  };
}

/** The run that a request's message takes back, if any. */
export function replacedRun({ message, messageId, replaces }: TurnRequest, log: SessionLog): string | undefined {
  const id = replaces ?? messageId;
  const run = id === undefined ? undefined : log.messageRuns.get(id);
  if (replaces !== undefined && (message === undefined || run === undefined))
    throw new AdkError("session", '"replaces" goes with a message, and names one that stands in this session');
  return run;
}

function keptOf({ approvals = [], clientData }: TurnRequest): NonNullable<Turn["kept"]> {
  const reasons = approvals.flatMap(({ id, approved, reason }) =>
    approved || !reason ? [] : [[id, boundedReason(reason)]],
  );
  return {
    ...(reasons.length > 0 && { denialReasons: Object.fromEntries(reasons) }),
    ...(clientData && { clientData: structuredClone(clientData) }),
  };
}

export function boundedReason(reason: string): string {
  return shortenText(reason, MAX_REASON_BYTES);
}

function checkMessageId(messageId: unknown, message: TurnRequest["message"]): void {
  if (message === undefined) throw new AdkError("config", '"messageId" goes with a message, and not with approvals');
  if (typeof messageId !== "string" || messageId === "" || messageId.length > MAX_MESSAGE_ID_LENGTH)
    throw new AdkError("config", `"messageId" must be text of 1 to ${MAX_MESSAGE_ID_LENGTH} characters`);
}

/** Cancelling a paused run denies its calls, which its user did not do. */
function alreadyAnswered(id: string, { events }: SessionLog): AdkError {
  const run = events.findLast(({ actions }) => actions.toolConfirmations?.[id] === false)?.invocationId;
  return events.some(({ invocationId, actions }) => invocationId === run && actions.run?.end === "cancelled")
    ? new AdkError("session", `the call ${id} belongs to a run that was cancelled`, { code: "cancelled" })
    : new AdkError("session", `the call ${id} was already approved or denied`);
}

function planResume(
  approvals: readonly Approval[],
  scopes: Turn["scopes"],
  log: SessionLog,
  agents: ReadonlyMap<string, Agent>,
): Turn {
  const confirmations = new Map<string, boolean>();
  for (const { id, approved, reason } of approvals) {
    if (log.confirmations.has(id) || confirmations.has(id)) throw alreadyAnswered(id, log);
    if (!Object.hasOwn(log.pause?.actions.requestedToolConfirmations ?? {}, id)) {
      throw new AdkError("session", `no call with the id ${JSON.stringify(id)} waits for approval in this session`);
    }
    if (typeof approved !== "boolean")
      throw new AdkError("config", `"approved" must be true or false for the call ${id}`);
    if (reason !== undefined && typeof reason !== "string")
      throw new AdkError("config", `"reason" must be text for the call ${id}`);
    confirmations.set(id, approved);
  }
  const pause = log.pause as Event;
  const { position, scopes: held } = pause.actions.resume ?? {};
  const agent = position && agents.get(position.agent);
  if (!agent) throw changedSincePause(pause.author);
  return {
    invocationId: pause.invocationId,
    agent,
    userContent: log.events[log.turnStart]?.content ?? { role: "user", parts: [] },
    scopes: held && scopes ? held.filter((scope) => scopes.includes(scope)) : (held ?? scopes),
    resume: readPosition(position),
    confirmations: Object.fromEntries(confirmations),
  };
}

/** A long-running call's final result goes to the agent that made the call. */
function receiverOfResults(message: Content, log: SessionLog, agents: ReadonlyMap<string, Agent>): Agent | undefined {
  let receiver: Agent | undefined;
  for (const { id, name } of functionResponsesOf(message)) {
    const running = log.runningCalls.get(id);
    if (running?.call.name !== name) {
      throw new AdkError(
        "session",
        `no long-running call of ${name} with the id ${JSON.stringify(id)} waits for a result`,
      );
    }
    const { author, branch, isolationScope } = running.event;
    if (branch === undefined && isolationScope === undefined) receiver ??= agents.get(author);
  }
  return receiver;
}

/** A transfer lasts only if its target can hand the conversation back. */
function activeAgent(log: SessionLog, root: Agent, agents: ReadonlyMap<string, Agent>): Agent {
  const target = log.lastTransfer === undefined ? undefined : agents.get(log.lastTransfer);
  return target && agentsFrom(target, (agent) => agent.transferTargets ?? []).has(root.name) ? target : root;
}

/** The id of a background run that has been promised, and so must end before this request's message is stored. */
export function runInTheWay({ durableRun, pause }: SessionLog, { message }: TurnRequest): string | undefined {
  return message !== undefined && durableRun?.isBackground && !pause ? durableRun.id : undefined;
}
