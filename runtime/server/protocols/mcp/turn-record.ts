import { functionResponsesOf } from "../../../core/content.js";
import type { CallFailure, Event, PendingCall } from "../../../core/event.js";
import type { Runner } from "../../../runner.js";
import { shortenObject } from "../../../session/history/shorten.js";
import { SessionLog } from "../../../session/session-log.js";
import type { SessionAddress } from "../../../session/sessions.js";
import { getOwn } from "../../../values/json.js";

const LISTED_CALLS = 20;
const SHOWN_BYTES = 400;

// A turn that pauses spans several requests, so only the log knows all of it.

export async function waitingCalls(runner: Runner, address: SessionAddress): Promise<PendingCall[]> {
  const { pause } = new SessionLog().with((await runner.sessions.get(address))?.events ?? []);
  return Object.values(pause?.actions.requestedToolConfirmations ?? {});
}

/** The events of the turn that paused for this call. */
export async function turnOf(runner: Runner, address: SessionAddress, callId: string): Promise<Event[]> {
  const events = (await runner.sessions.get(address))?.events ?? [];
  const pause = events.findLast(({ actions }) => getOwn(actions.requestedToolConfirmations, callId));
  return events.filter(({ invocationId }) => invocationId === pause?.invocationId);
}

/** Says which approved calls of a turn have run, so that whoever reads of its failure does not ask for them again. */
export function approvedCallsNote(turn: readonly Event[]): string | undefined {
  const asked = new Map<string, PendingCall>();
  const approved = new Set<string>();
  const endings = new Map<string, CallFailure | "done">();
  for (const { actions, content } of turn) {
    for (const call of Object.values(actions.requestedToolConfirmations ?? {})) asked.set(call.id, call);
    for (const [id, isApproved] of Object.entries(actions.toolConfirmations ?? {})) if (isApproved) approved.add(id);
    for (const { id } of functionResponsesOf(content)) endings.set(id, getOwn(actions.failedCalls, id) ?? "done");
    for (const { id, status, failure = "done" } of actions.innerCalls ?? [])
      if (status === "ended") endings.set(id, failure);
  }
  const started = [...asked.values()].filter(({ id }) => approved.has(id) && endings.get(id) !== "not_run");
  if (started.length === 0) return undefined;
  const lines = started.slice(-LISTED_CALLS).map((call) => lineOf(call, endings.get(call.id) === "done"));
  if (started.length > LISTED_CALLS) lines.unshift(`- ${started.length - LISTED_CALLS} earlier calls`);
  return ["These calls were approved before that. Do not ask for them again:", ...lines].join("\n");
}

function lineOf({ name, args }: PendingCall, isDone: boolean): string {
  return `- ${name} ${JSON.stringify(shortenObject(args, SHOWN_BYTES))} ${isDone ? "ran" : "may have taken effect"}`;
}
